#include "tensor/lifetimes.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/meta.h"
#include "tarn.h"

/* Milliseconds of search at the most: a group is planned while a program starts. */
#define PACK_STEPS 2000000

struct slot {
    struct slot *next; /* while free */
    struct requirement requirement;
    size_t number; /* in order of creation */
    size_t buffer;
    size_t offset;
};

bool requirement_merge(struct requirement *requirement, struct requirement other)
{
    /* The least common multiple, which for powers of two is the larger one. */
    size_t divisor = common_divisor(other.alignment, requirement->alignment);
    size_t alignment;
    if (__builtin_mul_overflow(max_size(requirement->alignment / divisor, 1), other.alignment,
                               &alignment) ||
        alignment >= SIZE_CEILING)
        return false;
    *requirement = (struct requirement){max_size(requirement->size, other.size), alignment};
    return true;
}

bool lifetimes_begin(struct lifetimes *lifetimes, struct lifetime *lifetime)
{
    struct slot *slot = lifetimes->free_slots;
    if (slot != NULL) {
        lifetimes->free_slots = slot->next;
    } else {
        slot = meta_alloc(sizeof *slot);
        if (slot == NULL)
            return false;
        slot->number = lifetimes->slots++;
    }
    *lifetime =
        (struct lifetime){.next = lifetimes->latest, .slot = slot, .begin = ++lifetimes->clock};
    lifetimes->latest = lifetime;
    lifetimes->count++;
    lifetimes->open++;
    return true;
}

tarn_status lifetimes_end(struct lifetimes *lifetimes, struct lifetime *lifetime,
                          struct requirement requirement)
{
    struct requirement all = {0, lifetimes->alignment};
    if (requirement.size >= SIZE_CEILING || !requirement_merge(&all, requirement))
        return TARN_ERROR_OVERFLOW;
    lifetimes->alignment = all.alignment;
    /* Cannot fail: its alignment divides that of all. */
    requirement_merge(&lifetime->slot->requirement, requirement);
    lifetime->requirement = requirement;
    lifetime->end = ++lifetimes->clock;
    lifetime->slot->next = lifetimes->free_slots;
    lifetimes->free_slots = lifetime->slot;
    lifetimes->open--;
    return TARN_OK;
}

static int compare_slots(const void *first, const void *second)
{
    const struct slot *a = *(struct slot *const *)first;
    const struct slot *b = *(struct slot *const *)second;
    if (a->requirement.size != b->requirement.size)
        return a->requirement.size > b->requirement.size ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static tarn_status plan_blobs(struct lifetimes *lifetimes, struct requirement *buffers)
{
    size_t bytes = lifetimes->slots * sizeof(struct slot *);
    struct slot **sorted = meta_alloc(bytes);
    if (sorted == NULL)
        return TARN_ERROR_NO_MEMORY;
    for (struct slot *slot = lifetimes->free_slots; slot != NULL; slot = slot->next)
        sorted[slot->number] = slot;
    qsort(sorted, lifetimes->slots, sizeof(struct slot *), compare_slots);
    for (size_t rank = 0; rank < lifetimes->slots; rank++) {
        sorted[rank]->buffer = rank;
        buffers[rank] = sorted[rank]->requirement;
    }
    meta_free(sorted, bytes);
    return TARN_OK;
}

static tarn_status plan_offsets(struct lifetimes *lifetimes, struct requirement *buffer)
{
    *buffer = (struct requirement){0, lifetimes->alignment};
    for (struct slot *slot = lifetimes->free_slots; slot != NULL; slot = slot->next) {
        slot->offset = round_up(buffer->size, lifetimes->alignment);
        buffer->size = slot->offset + slot->requirement.size;
        if (buffer->size >= SIZE_CEILING)
            return TARN_ERROR_OVERFLOW;
    }
    return TARN_OK;
}

/* Replaces the offset plan if the planner finds a lower one. */
static tarn_status pack(struct lifetimes *lifetimes, tarn_pack_buffer *problem, size_t *offsets,
                        struct requirement *buffer)
{
    /* The planner aligns to powers of two. Other alignments become its unit of size. */
    size_t unit = is_power_of_two(lifetimes->alignment) ? 1 : lifetimes->alignment;
    size_t index = 0;
    for (const struct lifetime *lifetime = lifetimes->latest; lifetime != NULL;
         lifetime = lifetime->next) {
        problem[index++] = (tarn_pack_buffer){lifetime->begin, lifetime->end,
                                              round_up(lifetime->requirement.size, unit) / unit,
                                              unit == 1 ? lifetime->requirement.alignment : 1};
    }
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.steps = PACK_STEPS;
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    tarn_status status = tarn_pack(problem, lifetimes->count, &options, offsets, &result);
    if (status != TARN_OK || result.height > buffer->size / unit)
        return status;

    buffer->size = result.height * unit;
    index = 0;
    for (struct lifetime *lifetime = lifetimes->latest; lifetime != NULL; lifetime = lifetime->next)
        lifetime->offset = offsets[index++] * unit;
    return TARN_OK;
}

static tarn_status plan_packed(struct lifetimes *lifetimes, struct requirement *buffer)
{
    tarn_pack_buffer *problem = meta_alloc(lifetimes->count * sizeof *problem);
    size_t *offsets = meta_alloc(lifetimes->count * sizeof *offsets);
    tarn_status status = problem != NULL && offsets != NULL
                             ? pack(lifetimes, problem, offsets, buffer)
                             : TARN_ERROR_NO_MEMORY;
    meta_free(problem, lifetimes->count * sizeof *problem);
    meta_free(offsets, lifetimes->count * sizeof *offsets);
    return status;
}

tarn_status lifetimes_plan(struct lifetimes *lifetimes, tarn_group_plan plan,
                           struct requirement *buffers)
{
    tarn_status status = plan == TARN_GROUP_BLOBS ? plan_blobs(lifetimes, buffers)
                                                  : plan_offsets(lifetimes, buffers);
    if (status != TARN_OK)
        return status;
    for (struct lifetime *lifetime = lifetimes->latest; lifetime != NULL;
         lifetime = lifetime->next) {
        lifetime->buffer = lifetime->slot->buffer;
        lifetime->offset = lifetime->slot->offset;
    }
    return plan == TARN_GROUP_PACKED ? plan_packed(lifetimes, buffers) : TARN_OK;
}

void lifetimes_destroy(struct lifetimes *lifetimes)
{
    while (lifetimes->free_slots != NULL) {
        struct slot *slot = lifetimes->free_slots;
        lifetimes->free_slots = slot->next;
        meta_free(slot, sizeof *slot);
    }
}
