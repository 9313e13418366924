#include "tensor/lives.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/meta.h"
#include "tarn.h"

/* Milliseconds of search at the most: a group is planned while a program starts. */
#define PACK_STEPS 2000000

struct slot {
    struct slot *next; /* while vacant */
    struct need need;
    size_t number; /* in order of creation */
    size_t buffer;
    size_t offset;
};

bool need_cover(struct need *need, struct need other)
{
    /* The least common multiple, which for powers of two is the larger one. */
    size_t divisor = common_divisor(other.alignment, need->alignment);
    size_t alignment;
    if (__builtin_mul_overflow(max_size(need->alignment / divisor, 1), other.alignment,
                               &alignment) ||
        alignment >= SIZE_CEILING)
        return false;
    *need = (struct need){max_size(need->size, other.size), alignment};
    return true;
}

bool lives_begin(struct lives *lives, struct member_life *life)
{
    struct slot *slot = lives->vacant;
    if (slot != NULL) {
        lives->vacant = slot->next;
    } else {
        slot = meta_alloc(sizeof *slot);
        if (slot == NULL)
            return false;
        slot->number = lives->slots++;
    }
    *life = (struct member_life){.next = lives->latest, .slot = slot, .begin = ++lives->clock};
    lives->latest = life;
    lives->count++;
    lives->open++;
    return true;
}

tarn_status lives_end(struct lives *lives, struct member_life *life, struct need need)
{
    struct need all = {0, lives->alignment};
    if (need.size >= SIZE_CEILING || !need_cover(&all, need))
        return TARN_ERROR_OVERFLOW;
    lives->alignment = all.alignment;
    need_cover(&life->slot->need, need); /* its alignment divides that of all */
    life->need = need;
    life->end = ++lives->clock;
    life->slot->next = lives->vacant;
    lives->vacant = life->slot;
    lives->open--;
    return TARN_OK;
}

static int compare_slots(const void *first, const void *second)
{
    const struct slot *a = *(struct slot *const *)first;
    const struct slot *b = *(struct slot *const *)second;
    if (a->need.size != b->need.size)
        return a->need.size > b->need.size ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static tarn_status plan_blobs(struct lives *lives, struct need *buffers)
{
    size_t bytes = lives->slots * sizeof(struct slot *);
    struct slot **sorted = meta_alloc(bytes);
    if (sorted == NULL)
        return TARN_ERROR_NO_MEMORY;
    for (struct slot *slot = lives->vacant; slot != NULL; slot = slot->next)
        sorted[slot->number] = slot;
    qsort(sorted, lives->slots, sizeof(struct slot *), compare_slots);
    for (size_t rank = 0; rank < lives->slots; rank++) {
        sorted[rank]->buffer = rank;
        buffers[rank] = sorted[rank]->need;
    }
    meta_free(sorted, bytes);
    return TARN_OK;
}

static tarn_status plan_offsets(struct lives *lives, struct need *buffer)
{
    *buffer = (struct need){0, lives->alignment};
    for (struct slot *slot = lives->vacant; slot != NULL; slot = slot->next) {
        slot->offset = round_up(buffer->size, lives->alignment);
        buffer->size = slot->offset + slot->need.size;
        if (buffer->size >= SIZE_CEILING)
            return TARN_ERROR_OVERFLOW;
    }
    return TARN_OK;
}

/* Replaces the offset plan if the planner finds a lower one. */
static tarn_status pack(struct lives *lives, tarn_pack_buffer *problem, size_t *offsets,
                        struct need *buffer)
{
    /* The planner aligns to powers of two. Other alignments become its unit of size. */
    size_t unit = is_power_of_two(lives->alignment) ? 1 : lives->alignment;
    size_t index = 0;
    for (const struct member_life *life = lives->latest; life != NULL; life = life->next) {
        problem[index++] =
            (tarn_pack_buffer){life->begin, life->end, round_up(life->need.size, unit) / unit,
                               unit == 1 ? life->need.alignment : 1};
    }
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.steps = PACK_STEPS;
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    tarn_status status = tarn_pack(problem, lives->count, &options, offsets, &result);
    if (status != TARN_OK || result.height > buffer->size / unit)
        return status;

    buffer->size = result.height * unit;
    index = 0;
    for (struct member_life *life = lives->latest; life != NULL; life = life->next)
        life->offset = offsets[index++] * unit;
    return TARN_OK;
}

static tarn_status plan_packed(struct lives *lives, struct need *buffer)
{
    tarn_pack_buffer *problem = meta_alloc(lives->count * sizeof *problem);
    size_t *offsets = meta_alloc(lives->count * sizeof *offsets);
    tarn_status status = problem != NULL && offsets != NULL ? pack(lives, problem, offsets, buffer)
                                                            : TARN_ERROR_NO_MEMORY;
    meta_free(problem, lives->count * sizeof *problem);
    meta_free(offsets, lives->count * sizeof *offsets);
    return status;
}

tarn_status lives_plan(struct lives *lives, tarn_group_plan plan, struct need *buffers)
{
    tarn_status status =
        plan == TARN_GROUP_BLOBS ? plan_blobs(lives, buffers) : plan_offsets(lives, buffers);
    if (status != TARN_OK)
        return status;
    for (struct member_life *life = lives->latest; life != NULL; life = life->next) {
        life->buffer = life->slot->buffer;
        life->offset = life->slot->offset;
    }
    return plan == TARN_GROUP_PACKED ? plan_packed(lives, buffers) : TARN_OK;
}

void lives_destroy(struct lives *lives)
{
    while (lives->vacant != NULL) {
        struct slot *slot = lives->vacant;
        lives->vacant = slot->next;
        meta_free(slot, sizeof *slot);
    }
}
