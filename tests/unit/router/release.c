/* When the router gives memory back, and how it follows a plan. */
#include "support/rig.h"

static struct rig *keeping(uint64_t reserve, const char *plan)
{
    struct options options = OPTION_DEFAULTS;
    options.reserve = reserve;
    return rig_create(4 * KIB, 2 * MIB, options, plan);
}

static void burst(struct rig *rig, size_t size)
{
    rig_free(rig, rig_malloc(rig, size));
}

static size_t tick(struct rig *rig, uint64_t second)
{
    return rig_release(rig, RELEASE_DECAY, second * NS_PER_SECOND);
}

TEST(idle_memory_decays_down_to_the_reserve_after_the_decay_time)
{
    struct rig *rig = keeping(4 * MIB, NULL);
    burst(rig, 20 * MIB);
    assert_int_equal(router_idle(&rig->router), 16 * MIB);
    for (uint64_t second = 0; second < 10; second++) {
        assert_int_equal(tick(rig, second), 0);
        assert_true(rig->router.decay_pending);
    }
    assert_int_equal(tick(rig, 10), 16 * MIB);
    assert_false(rig->router.decay_pending);
    assert_int_equal(router_idle(&rig->router), 0);
    assert_int_equal(tick(rig, 100), 0);

    /* What was kept is the block's start, where the next buffer goes. */
    rig_malloc(rig, 4 * MIB);
    assert_counter(rig, FOOTPRINT_BYTES, 4 * MIB);
    rig_destroy(rig);
}

TEST(a_steady_server_keeps_what_it_reuses_and_loses_the_rest)
{
    struct rig *rig = keeping(0, NULL);
    burst(rig, 20 * MIB);
    for (uint64_t second = 0; second < 60; second++) {
        if (second % 9 == 0)
            burst(rig, 6 * MIB);
        tick(rig, second);
    }
    assert_counter(rig, FOOTPRINT_BYTES, 6 * MIB);
    assert_counter(rig, RELEASED_BYTES, 14 * MIB);
    rig_destroy(rig);
}

TEST(idle_time_starts_at_the_reclaim)
{
    struct rig *rig = keeping(0, NULL);
    char *data = rig_malloc(rig, 4 * MIB);
    assert_int_equal(tick(rig, 1) + tick(rig, 50), 0);
    assert_false(rig->router.decay_pending);
    rig_free(rig, data);
    assert_int_equal(tick(rig, 51) + tick(rig, 60), 0);
    assert_int_equal(tick(rig, 61), 4 * MIB);
    rig_destroy(rig);
}

TEST(decay_can_be_at_once_or_never)
{
    for (int never = 0; never < 2; never++) {
        struct options options = OPTION_DEFAULTS;
        options.decay = never ? DECAY_NEVER : 0;
        struct rig *rig = rig_create(4 * KIB, 2 * MIB, options, NULL);
        burst(rig, 4 * MIB);
        assert_int_equal(tick(rig, 0), never ? 0 : 4 * MIB);
        assert_int_equal(tick(rig, 1000000), 0);
        assert_false(rig->router.decay_pending);
        rig_destroy(rig);
    }
}

TEST(a_trim_releases_at_once_around_live_buffers_and_keeps_the_reserve)
{
    struct rig *rig = keeping(4 * MIB, NULL);
    char *first = rig_malloc(rig, 8 * MIB);
    char *second = rig_malloc(rig, 6 * MIB);
    burst(rig, 8 * MIB);
    rig_free(rig, first);
    assert_int_equal(rig_release(rig, RELEASE_TRIM, 0), 16 * MIB);
    rig_free(rig, second);
    assert_int_equal(rig_release(rig, RELEASE_TRIM, 0), 2 * MIB);
    rig_destroy(rig);
}

TEST(pressure_takes_idle_memory_then_the_reserve_then_the_pool_s)
{
    struct rig *rig = keeping(0, "reserve 20M\npool 1 4M");
    burst(rig, 26 * MIB);
    assert_int_equal(rig_warm(rig, SIZE_MAX), 20 * MIB);
    assert_int_equal(rig_release(rig, RELEASE_PRESSURE, MIB), 10 * MIB);
    assert_in_range(rig_release(rig, RELEASE_PRESSURE, 5 * MIB), 5 * MIB, 7 * MIB);
    burst(rig, 4 * MIB);
    assert_counter(rig, POOL_HITS, 1);
    rig_release(rig, RELEASE_PRESSURE, UINT64_MAX);
    assert_counter(rig, FOOTPRINT_BYTES, 0);
    rig_destroy(rig);
}

TEST(a_retired_router_keeps_nothing_but_still_takes_its_buffers_back)
{
    struct rig *rig = keeping(8 * MIB, "pool 2 2M");
    char *data = rig_malloc(rig, 2 * MIB);
    rig_warm(rig, SIZE_MAX);
    router_retire(&rig->router);
    assert_counter(rig, FOOTPRINT_BYTES, 2 * MIB);
    rig_free(rig, data);
    assert_int_equal(rig_release(rig, RELEASE_FORK, 0), 2 * MIB);
    rig_destroy(rig);
}

TEST(a_reserve_spares_growth_but_costs_nothing_until_used)
{
    struct rig *rig = keeping(64 * MIB, NULL);
    rig_malloc(rig, 2 * MIB);
    assert_counter(rig, WORKSPACE_HITS, 1);
    assert_counter(rig, FOOTPRINT_BYTES, 2 * MIB);
    rig_destroy(rig);
}

TEST(a_plan_is_warmed_once_and_only_after_every_size_matched)
{
    struct rig *rig = keeping(0, "reserve 16M\nmatch 1M\nmatch 2M\nmatch 100");
    burst(rig, 2 * MIB);
    burst(rig, MIB + 1);
    assert_int_equal(rig_warm(rig, SIZE_MAX), 0);
    assert_int_equal(rig_release(rig, RELEASE_TRIM, 0), 2 * MIB);

    burst(rig, MIB);
    assert_int_equal(rig->router.plan_stage, PLAN_MATCHED);
    assert_int_equal(rig_warm(rig, SIZE_MAX), 16 * MIB);
    assert_int_equal(rig_warm(rig, SIZE_MAX), 0);
    assert_int_equal(tick(rig, 0) + tick(rig, 100) + rig_release(rig, RELEASE_TRIM, 0), 0);
    burst(rig, 16 * MIB);
    assert_counter(rig, GROWTHS, 0);
    assert_counter(rig, PEAK_FOOTPRINT_BYTES, 16 * MIB);
    rig_destroy(rig);
}

/* How much is warmed once a first buffer of 2 MiB has matched the plan. */
static size_t warmed(struct rig *rig, size_t allowed)
{
    burst(rig, 2 * MIB);
    size_t size = rig_warm(rig, allowed);
    rig_destroy(rig);
    return size;
}

TEST(warming_stays_within_touch_headroom_options_and_the_range)
{
    assert_int_equal(warmed(keeping(0, "reserve 16M\ntouch 6M"), SIZE_MAX), 6 * MIB);
    assert_int_equal(warmed(keeping(0, "reserve 16M"), 0), 0);
    assert_int_equal(warmed(keeping(0, "reserve 16M"), 4 * MIB), 4 * MIB);
    assert_int_equal(warmed(keeping(0, "reserve 16M"), 5 * MIB), 4 * MIB);
    assert_int_equal(warmed(keeping(8 * MIB, "reserve 16M"), SIZE_MAX), 8 * MIB);

    struct options options = OPTION_DEFAULTS;
    options.limit = 5 * MIB;
    assert_int_equal(warmed(rig_create(4 * KIB, 2 * MIB, options, "reserve 16M"), SIZE_MAX),
                     5 * MIB);

    /* A reserve that the machine cannot hold is left out, rather than filling the machine. */
    struct rig *rig = keeping(0, "reserve 16M");
    rig->fake->most_range = 10 * MIB;
    assert_int_equal(warmed(rig, SIZE_MAX), 2 * MIB);
}

TEST(a_plan_s_pool_reserves_serve_the_first_get_and_outlast_other_sizes)
{
    struct rig *rig = keeping(0, "reserve 16M\npool 2 2M\npool 1 f32[512,512]\npool 9 100");
    char *first = rig_malloc(rig, 2 * MIB);
    assert_int_equal(rig->grant.dirty.size, 0);
    assert_counter(rig, FOOTPRINT_BYTES, 2 * MIB);
    assert_int_equal(rig->router.pool.figures[TARN_POOL_ALLOCS], 3);
    rig_free(rig, first);
    burst(rig, MIB);
    rig_release(rig, RELEASE_TRIM, 0);

    assert_ptr_equal(rig_malloc(rig, 2 * MIB), first);
    rig_malloc(rig, 2 * MIB);
    rig_get(rig, &rig->plan.pools[1].type, false);
    assert_counter(rig, POOL_HITS, 4);
    assert_ptr_not_equal(rig_realloc(rig, first, MIB), first);
    rig_destroy(rig);
}

TEST(a_wrong_plan_costs_no_memory_and_no_buffer)
{
    static const char *const plans[] = {
        "reserve 100M\nmatch 7M\npool 10 3M",
        "reserve 1000T\nmatch 7M\npool 4096 1000T\npool 4096 1M",
    };
    for (size_t index = 0; index < COUNT_OF(plans); index++) {
        struct rig *rig = keeping(0, plans[index]);
        burst(rig, 4 * MIB);
        assert_int_equal(rig_warm(rig, SIZE_MAX), 0);
        assert_counter(rig, SPILLS, 0);
        assert_counter(rig, PEAK_FOOTPRINT_BYTES, 4 * MIB);
        tick(rig, 0);
        assert_int_equal(tick(rig, 10), 4 * MIB);
        rig_destroy(rig);
    }
}

TEST(a_process_that_never_matches_keeps_no_pool_reserve)
{
    struct rig *rig = keeping(0, "reserve 16M\nmatch 7M\npool 2 3M");
    burst(rig, 3 * MIB);
    burst(rig, 64 * KIB);
    rig_release(rig, RELEASE_TRIM, 0);
    assert_counter(rig, FOOTPRINT_BYTES, 0);

    /* The reserves still have their addresses, should it match later. */
    rig_malloc(rig, 3 * MIB);
    assert_int_equal(rig->grant.route, ROUTE_POOL_HIT);
    assert_int_equal(rig->grant.dirty.size, 0);
    rig_destroy(rig);
}

TEST(a_pool_reserve_in_steady_use_does_not_decay_before_the_match)
{
    struct rig *rig = keeping(0, "match 7M\npool 1 4M");
    for (uint64_t second = 0; second < 30; second++) {
        burst(rig, 4 * MIB);
        assert_int_equal(tick(rig, second), 0);
    }
    assert_int_equal(tick(rig, 39), 4 * MIB);
    rig_destroy(rig);
}
