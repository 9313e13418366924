/* Where the router puts a buffer. The rig checks the counters and the footprint at every call. */
#include "support/rig.h"

static struct rig *limited_to(uint64_t limit)
{
    struct options options = OPTION_DEFAULTS;
    options.limit = limit;
    return rig_create(4 * KIB, 2 * MIB, options, NULL);
}

static char *routed(struct rig *rig, size_t size, enum route route)
{
    char *data = rig_malloc(rig, size);
    assert_non_null(data);
    assert_int_equal(rig->grant.route, route);
    return data;
}

static char *bytes_with(struct rig *rig, size_t size, size_t alignment, bool zeroed)
{
    struct tarn_type type = {0};
    type_init_bytes(&type, size, alignment);
    char *data = rig_get(rig, &type, zeroed);
    assert_non_null(data);
    return data;
}

TEST(a_router_takes_nothing_until_its_first_buffer)
{
    struct options options = OPTION_DEFAULTS;
    options.reserve = 8 * MIB;
    struct rig *rig = rig_create(4 * KIB, 2 * MIB, options, "reserve 8M\npool 1 1M");
    for (enum release_cause cause = 0; cause < RELEASE_CAUSE_COUNT; cause++)
        assert_int_equal(rig_release(rig, cause, MIB), 0);
    assert_int_equal(rig_warm(rig, SIZE_MAX), 0);
    assert_null(router_find(&rig->router, rig));
    assert_null(rig->fake->base);
    assert_int_equal(meta_in_use(), 0);
    rig_destroy(rig);
}

TEST(a_buffer_takes_each_of_the_four_routes)
{
    struct rig *rig = limited_to(4 * MIB);
    char *first = routed(rig, 3 * MIB, ROUTE_GROWTH);
    rig_free(rig, first);
    assert_ptr_equal(routed(rig, 3 * MIB, ROUTE_POOL_HIT), first);
    rig_free(rig, first);
    assert_ptr_equal(routed(rig, 2 * MIB + 1, ROUTE_WORKSPACE_HIT), first);
    routed(rig, 2 * MIB, ROUTE_SPILL);
    assert_counter(rig, GETS, 4);
    assert_counter(rig, PEAK_LIVE_BYTES, 4 * MIB + 1);
    assert_counter(rig, PEAK_FOOTPRINT_BYTES, 6 * MIB);
    rig_destroy(rig);
}

TEST(a_buffer_of_another_type_and_the_same_size_serves_where_it_lies)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *front = rig_malloc(rig, 3 * MIB);
    char *alike = rig_malloc(rig, MIB);
    rig_free(rig, front);
    rig_free(rig, alike);

    struct tarn_type type;
    assert_int_equal(type_init(&type, TARN_KIND_F32, 2, (int64_t[]){512, 512}), TARN_OK);
    assert_ptr_equal(rig_get(rig, &type, false), alike);
    assert_int_equal(rig->grant.route, ROUTE_WORKSPACE_HIT);
    rig_free(rig, alike);
    assert_ptr_equal(rig_get(rig, &type, false), alike);
    assert_int_equal(rig->grant.route, ROUTE_POOL_HIT);
    rig_destroy(rig);
}

TEST(the_tightest_hole_serves)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *holes[3];
    for (size_t index = 0; index < 3; index++) {
        holes[index] = rig_malloc(rig, (3 - index) * MIB);
        rig_malloc(rig, 64 * KIB);
    }
    for (size_t index = 0; index < 3; index++)
        rig_free(rig, holes[index]);
    assert_ptr_equal(routed(rig, MIB + 1, ROUTE_WORKSPACE_HIT), holes[1]);
    rig_destroy(rig);
}

TEST(a_spill_is_never_kept)
{
    static const size_t limits[] = {0, 1, MIB};
    for (size_t index = 0; index < COUNT_OF(limits); index++) {
        struct rig *rig = limited_to(limits[index]);
        for (int round = 0; round < 3; round++)
            rig_free(rig, routed(rig, MIB + 1, ROUTE_SPILL));
        assert_counter(rig, FOOTPRINT_BYTES, 0);
        rig_destroy(rig);
    }
}

TEST(buffers_spill_while_there_is_no_address_space)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    rig->fake->most_range = 0;
    routed(rig, MIB, ROUTE_SPILL);
    rig->fake->most_range = 2 * MIB;
    routed(rig, 2 * MIB, ROUTE_GROWTH);
    routed(rig, MIB, ROUTE_SPILL);
    rig_destroy(rig);
}

TEST(an_impossible_request_fails_and_counts_nothing)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *data = rig_malloc(rig, MIB);
    static const size_t sizes[] = {2048 * GIB, SIZE_CEILING - 1, SIZE_CEILING, SIZE_MAX};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        assert_null(rig_malloc(rig, sizes[index]));
        assert_null(rig_realloc(rig, data, sizes[index]));
    }
    assert_counter(rig, GETS, 1);
    rig_destroy(rig);
}

TEST(alignment_and_kind_are_part_of_a_type)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    rig_malloc(rig, 64 * KIB);
    rig_free(rig, rig_malloc(rig, MIB));
    rig_free(rig, bytes_with(rig, MIB, 8 * MIB, false));
    struct tarn_type floats = {0};
    assert_true(type_parse(slice_of("f32[512,512]"), &floats));
    rig_free(rig, rig_get(rig, &floats, false));
    assert_counter(rig, POOL_HITS, 0);
    rig_get(rig, &floats, false);
    assert_counter(rig, POOL_HITS, 1);
    rig_destroy(rig);
}

TEST(realloc_grows_and_shrinks_in_place_where_it_can)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *data = rig_malloc(rig, MIB);
    assert_ptr_equal(rig_realloc(rig, data, 4 * MIB), data);
    assert_int_equal(rig->grant.route, ROUTE_GROWTH);
    assert_ptr_equal(rig_realloc(rig, data, MIB), data);
    char *neighbour = routed(rig, MIB, ROUTE_WORKSPACE_HIT);
    assert_ptr_equal(neighbour, data + MIB);
    rig_free(rig, neighbour);
    assert_ptr_equal(rig_realloc(rig, data, 2 * MIB), data);
    assert_counter(rig, PEAK_LIVE_BYTES, 4 * MIB);
    rig_destroy(rig);
}

TEST(two_buffers_that_grow_in_small_steps_move_seldom)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *buffers[] = {rig_malloc(rig, 64 * KIB), rig_malloc(rig, 64 * KIB)};
    size_t copied = 0;
    for (size_t size = 68 * KIB, turn = 0; size < 4 * MIB; size += 2 * KIB, turn ^= 1) {
        char *grown = rig_realloc(rig, buffers[turn], size);
        copied += grown != buffers[turn] ? size : 0;
        buffers[turn] = grown;
    }
    assert_in_range(copied, 1, 2 * 5 * 4 * MIB);
    rig_destroy(rig);
}

TEST(a_spill_resizes_in_place_only_while_it_wastes_little)
{
    struct rig *rig = limited_to(0);
    char *data = rig_malloc(rig, 4 * MIB);
    assert_ptr_equal(rig_realloc(rig, data, 3 * MIB), data);
    assert_ptr_equal(rig_realloc(rig, data, 4 * MIB), data);
    assert_ptr_not_equal(rig_realloc(rig, data, MIB), data);
    assert_counter(rig, FOOTPRINT_BYTES, MIB);
    rig_destroy(rig);
}

TEST(realloc_succeeds_where_only_the_room_to_grow_does_not_fit)
{
    struct rig *rig = limited_to(0);
    rig->fake->most_size = 4 * MIB + 64 * KIB;
    assert_non_null(rig_realloc(rig, rig_malloc(rig, 4 * MIB), 4 * MIB + 1));
    rig_destroy(rig);
}

TEST(calloc_is_told_only_what_is_not_fresh)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    char *data = bytes_with(rig, MIB, 0, true);
    assert_int_equal(rig->grant.dirty.size, 0);
    rig_free(rig, data);
    bytes_with(rig, MIB, 0, true);
    assert_true(rig->grant.dirty.offset == 0 && rig->grant.dirty.size == MIB);
    rig_free(rig, data);
    bytes_with(rig, 8 * MIB, 0, true);
    assert_true(rig->grant.dirty.offset == 0 && rig->grant.dirty.size == MIB);
    rig_free(rig, data);
    rig_release(rig, RELEASE_TRIM, 0);
    bytes_with(rig, 8 * MIB, 0, true);
    assert_int_equal(rig->grant.dirty.size, 0);
    rig_destroy(rig);
}

TEST(calloc_and_very_large_buffers_get_small_pages)
{
    struct rig *rig = limited_to(TARN_NO_LIMIT);
    bytes_with(rig, 4 * MIB, 0, true);
    rig_malloc(rig, ROUTER_SPARSE_SIZE);
    assert_int_equal(rig->fake->populated_densely, 0);
    rig_malloc(rig, 64 * KIB);
    assert_int_equal(rig->fake->populated_densely, 2 * MIB);
    rig_destroy(rig);
}

TEST(the_footprint_follows_the_machine_s_page_sizes)
{
    static const struct {
        size_t page, huge, span, footprint;
    } machines[] = {
        {4 * KIB, 2 * MIB, 68 * KIB, 2 * MIB},    {4 * KIB, 0, 68 * KIB, 68 * KIB},
        {16 * KIB, 32 * MIB, 80 * KIB, 32 * MIB}, {64 * KIB, 2 * MIB, 128 * KIB, 2 * MIB},
        {64 * KIB, 0, 128 * KIB, 128 * KIB},
    };
    for (size_t index = 0; index < COUNT_OF(machines); index++) {
        struct rig *rig =
            rig_create(machines[index].page, machines[index].huge, OPTION_DEFAULTS, NULL);
        rig_malloc(rig, 64 * KIB + 1);
        assert_int_equal(rig->grant.buffer->span, machines[index].span);
        assert_counter(rig, FOOTPRINT_BYTES, machines[index].footprint);
        rig_release(rig, RELEASE_TRIM, 0);
        assert_counter(rig, FOOTPRINT_BYTES, machines[index].span);
        rig_destroy(rig);
    }
}

TEST(no_huge_page_is_held_across_the_limit)
{
    struct rig *rig = limited_to(3 * MIB);
    routed(rig, 2 * MIB + 64 * KIB, ROUTE_GROWTH);
    assert_counter(rig, FOOTPRINT_BYTES, 2 * MIB + 64 * KIB);
    rig_destroy(rig);
}

TEST(metadata_stays_flat_over_many_distinct_sizes)
{
    struct rig *rig = limited_to(512 * KIB);
    char *window[4] = {0};
    size_t early_peak = 0;
    for (size_t step = 0; step < 50000; step++) {
        char **slot = &window[step % COUNT_OF(window)];
        if (*slot != NULL)
            rig_free(rig, *slot);
        *slot = rig_malloc(rig, 100 * KIB + step);
        if (step < 100)
            early_peak = max_size(early_peak, meta_in_use());
        assert_in_range(meta_in_use(), 1, early_peak);
    }
    assert_true(rig->router.counters.of[COUNTER_SPILLS] > 0);
    rig_destroy(rig);
}

TEST(a_buffer_that_creeps_takes_the_place_of_the_last_one_freed)
{
    struct rig *rig = rig_create(4 * KIB, 2 * MIB, OPTION_DEFAULTS, NULL);
    char *caches[4];
    for (size_t index = 0; index < COUNT_OF(caches); index++)
        caches[index] = rig_malloc(rig, 4 * MIB);
    char *freed = NULL;
    size_t warm = 0;
    for (size_t step = 1; step <= 20; step++) {
        for (size_t index = 0; index < COUNT_OF(caches); index++) {
            char *grown = rig_malloc(rig, 4 * MIB + step * 8 * KIB);
            warm += grown == freed;
            rig_free(rig, freed = caches[index]);
            caches[index] = grown;
        }
    }
    assert_in_range(warm, 70, 80);
    rig_destroy(rig);
}
