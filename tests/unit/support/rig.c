#include "support/rig.h"

#include <stdlib.h>

struct rig *rig_create(size_t page_size, size_t huge_page_size, struct options options,
                       const char *plan)
{
    struct rig *rig = calloc(1, sizeof *rig);
    if (rig == NULL)
        abort();
    rig->fake = fake_create(page_size, huge_page_size);
    if (plan != NULL) {
        char source[512];
        char message[256];
        struct text text = TEXT_OVER(source);
        struct text error = TEXT_OVER(message);
        text_add(&text, "tarn-plan 1\n%s", plan);
        if (!plan_parse(slice_of(source), "plan", &rig->plan, &error))
            fail_msg("%s", message);
    }
    router_init(&rig->router, &options, plan != NULL ? &rig->plan : NULL, &rig->fake->backing);
    return rig;
}

void rig_destroy(struct rig *rig)
{
    router_destroy(&rig->router);
    fake_destroy(rig->fake);
    free(rig);
}

static void check(struct rig *rig)
{
    const struct fake *fake = rig->fake;
    uint64_t *expected = rig->expected.of;
    size_t live = 0;
    size_t in_block = 0;
    size_t spilled = 0;
    for (const struct rig_buffer *each = rig->live; each < rig->live + rig->live_count; each++) {
        live += each->size;
        *(fake_in_block(fake, each->data) ? &in_block : &spilled) += each->span;
    }
    assert_consistent(router_check(&rig->router));
    assert_int_equal(fake->allocated, spilled);
    assert_int_equal(rig->router.lent, in_block);
    assert_int_equal(pool_lent(&rig->router.pool), rig->live_count);
    assert_in_range(router_idle(&rig->router), 0, fake->held - in_block);
    assert_true(fake->held < fake->backing.page_size ||
                fake->held - fake->backing.page_size < rig->router.options.limit);

    expected[COUNTER_RELEASED_BYTES] = fake->released;
    expected[COUNTER_LIVE_BYTES] = live;
    expected[COUNTER_PEAK_LIVE_BYTES] = max_size(expected[COUNTER_PEAK_LIVE_BYTES], live);
    expected[COUNTER_FOOTPRINT_BYTES] = fake->held + spilled;
    expected[COUNTER_PEAK_FOOTPRINT_BYTES] =
        max_size(expected[COUNTER_PEAK_FOOTPRINT_BYTES], fake->held + spilled);
    for (size_t counter = 0; counter < COUNTER_PLANNED_GETS; counter++) {
        if (rig->router.counters.of[counter] != expected[counter])
            fail_msg("%s is %lu, not %lu", COUNTER_KEYS[counter], rig->router.counters.of[counter],
                     expected[counter]);
    }
}

static void assert_fresh_outside_dirty(const struct rig *rig)
{
    const struct buffer *buffer = rig->grant.buffer;
    struct extent dirty = rig->grant.dirty;
    if (buffer->spilled)
        return;
    size_t end = dirty.offset + dirty.size;
    assert_in_range(end, dirty.offset, buffer->span);
    assert_false(fake_is_written(rig->fake, buffer->data, dirty.offset));
    assert_false(fake_is_written(rig->fake, buffer->data + end, buffer->span - end));
}

static char *add_granted(struct rig *rig, const struct tarn_type *type)
{
    const struct buffer *buffer = rig->grant.buffer;
    size_t page = rig->fake->backing.page_size;
    assert_int_equal(buffer->size, type->size);
    assert_true(buffer->span >= buffer->size && buffer->span % page == 0);
    assert_aligned(buffer->data, max_size(type->alignment, page));
    assert_int_equal(rig->grant.route == ROUTE_SPILL, !fake_in_block(rig->fake, buffer->data));
    assert_ptr_equal(router_find(&rig->router, buffer->data), buffer);
    for (const struct rig_buffer *each = rig->live; each < rig->live + rig->live_count; each++) {
        assert_true(each->data + each->span <= buffer->data ||
                    buffer->data + buffer->span <= each->data);
    }
    assert_true(rig->live_count < RIG_BUFFERS);
    rig->live[rig->live_count++] = (struct rig_buffer){buffer->data, buffer->size, buffer->span};
    fake_use(rig->fake, buffer->data, buffer->span);

    uint64_t *expected = rig->expected.of;
    expected[COUNTER_GETS]++;
    expected[COUNTER_POOL_HITS + (size_t)rig->grant.route]++;
    expected[COUNTER_REQUESTED_BYTES] += type->size;
    expected[COUNTER_SPILLED_BYTES] += buffer->spilled ? type->size : 0;
    return buffer->data;
}

static void remove_live(struct rig *rig, const char *data)
{
    size_t index = 0;
    while (index < rig->live_count && rig->live[index].data != data)
        index++;
    assert_true(index < rig->live_count);
    fake_leave(rig->fake, data, rig->live[index].span);
    rig->live[index] = rig->live[--rig->live_count];
    rig->expected.of[COUNTER_RECLAIMS]++;
}

static char *get(struct rig *rig, const struct tarn_type *type, bool zeroed,
                 const struct buffer *moving)
{
    char *data = NULL;
    if (router_get(&rig->router, type, zeroed, moving, &rig->grant)) {
        assert_fresh_outside_dirty(rig);
        data = add_granted(rig, type);
    }
    check(rig);
    return data;
}

char *rig_get(struct rig *rig, const struct tarn_type *type, bool zeroed)
{
    return get(rig, type, zeroed, NULL);
}

char *rig_malloc(struct rig *rig, size_t size)
{
    struct tarn_type type = {0};
    type_init_bytes(&type, size, 0);
    return get(rig, &type, false, NULL);
}

char *rig_realloc(struct rig *rig, char *data, size_t size)
{
    struct tarn_type type = {0};
    type_init_bytes(&type, size, 0);
    struct buffer *buffer = router_find(&rig->router, data);
    assert_non_null(buffer);
    if (router_resize(&rig->router, buffer, &type, &rig->grant)) {
        remove_live(rig, data);
        assert_ptr_equal(add_granted(rig, &type), data);
        check(rig);
        return data;
    }
    char *moved = get(rig, &type, false, buffer);
    if (moved != NULL)
        rig_free(rig, data);
    return moved;
}

void rig_free(struct rig *rig, char *data)
{
    struct buffer *buffer = router_find(&rig->router, data);
    assert_non_null(buffer);
    remove_live(rig, data);
    router_reclaim(&rig->router, buffer);
    assert_null(router_find(&rig->router, data));
    check(rig);
}

size_t rig_release(struct rig *rig, enum release_cause cause, uint64_t argument)
{
    size_t before = rig->fake->released;
    size_t released = router_release(&rig->router, cause, argument);
    assert_int_equal(released, rig->fake->released - before);
    check(rig);
    return released;
}

size_t rig_warm(struct rig *rig, size_t allowed)
{
    size_t before = rig->fake->held;
    size_t size = router_warm(&rig->router, allowed);
    assert_in_range(rig->fake->held - before, 0, allowed);
    if (size != 0) {
        /* The caller is about to touch these pages. */
        fake_use(rig->fake, rig->fake->base, size);
        fake_leave(rig->fake, rig->fake->base, size);
    }
    check(rig);
    return size;
}
