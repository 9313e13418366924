/* Following a plan's steps. The rig checks that no two live buffers overlap. */
#include "support/rig.h"

#define CYCLE "step 5M at 0\ncycle\nstep 1M at 8M\nstep 2M at 6M\nstep 3M at 9M\nstep 2M at 12M\n"

static struct rig *planned_rig(const char *plan)
{
    return rig_create(4 * KIB, 2 * MIB, OPTION_DEFAULTS, plan);
}

/* Gets a buffer, frees it, and returns where it lay, in MiB. */
static size_t visit(struct rig *rig, size_t size)
{
    char *data = rig_malloc(rig, size);
    rig_free(rig, data);
    return (size_t)(data - rig->fake->base) / MIB;
}

static void assert_round_follows(struct rig *rig)
{
    assert_int_equal(visit(rig, MIB), 8);
    assert_int_equal(visit(rig, 2 * MIB), 6);
    assert_int_equal(visit(rig, 3 * MIB), 9);
    assert_int_equal(visit(rig, 2 * MIB), 12);
}

TEST(gets_take_their_steps_places_round_after_round)
{
    struct rig *rig = planned_rig(CYCLE);
    assert_int_equal(visit(rig, 5 * MIB), 0);
    assert_round_follows(rig);
    assert_round_follows(rig);
    assert_counter(rig, PLANNED_GETS, 9);
    assert_counter(rig, PLANNED_BYTES, 21 * MIB);
    rig_destroy(rig);
}

TEST(an_unexpected_buffer_goes_above_the_steps_and_costs_no_place)
{
    struct rig *rig = planned_rig(CYCLE);
    assert_int_equal(visit(rig, MIB), 8);
    assert_int_equal(visit(rig, 7 * MIB), 14);
    assert_int_equal(visit(rig, 2 * MIB), 6);
    assert_counter(rig, PLANNED_GETS, 2);
    rig_destroy(rig);
}

TEST(a_skipped_step_or_a_round_that_breaks_off_costs_no_place)
{
    struct rig *rig = planned_rig(CYCLE);
    assert_round_follows(rig);
    assert_int_equal(visit(rig, MIB), 8);
    assert_int_equal(visit(rig, 3 * MIB), 9);
    assert_int_equal(visit(rig, 2 * MIB), 12);
    assert_int_equal(visit(rig, MIB), 8);
    assert_round_follows(rig);
    rig_destroy(rig);
}

TEST(a_different_request_soon_gets_best_fit_and_the_next_round_follows_again)
{
    struct rig *rig = planned_rig(CYCLE);
    assert_round_follows(rig);
    size_t place = 0;
    for (size_t size = 4 * MIB + 8; size > 4 * MIB; size--)
        place = visit(rig, size);
    assert_int_equal(place, 0);
    assert_round_follows(rig);
    rig_destroy(rig);
}

TEST(a_step_whose_place_is_taken_goes_elsewhere)
{
    struct rig *rig = planned_rig("cycle\nstep 1M at 3M");
    char *first = rig_malloc(rig, MIB);
    assert_ptr_equal(first, rig->fake->base + 3 * MIB);
    assert_int_equal(visit(rig, MIB), 4);
    assert_counter(rig, PLANNED_GETS, 1);
    rig_destroy(rig);
}

TEST(steps_without_a_cycle_end_with_the_last)
{
    struct rig *rig = planned_rig("step 1M apart\nstep 1M at 2M\n");
    assert_int_equal(visit(rig, MIB), 3);
    assert_int_equal(visit(rig, MIB), 2);
    assert_int_equal(visit(rig, 2 * MIB), 0);
    assert_counter(rig, PLANNED_GETS, 2);
    rig_destroy(rig);
}

TEST(pool_reserves_lie_above_the_steps)
{
    struct rig *rig = planned_rig("pool 1 7M\n" CYCLE);
    assert_int_equal(visit(rig, 7 * MIB), 14);
    assert_round_follows(rig);
    rig_destroy(rig);
}

static size_t random_step_size(uint64_t *seed)
{
    return (1 + random_below(seed, 6)) * 300000;
}

/* Offsets collide, overlap in part, miss the pages and lie beyond the limit. */
static void make_random_steps(struct plan *plan, uint64_t *seed)
{
    plan->step_count = 1 + random_below(seed, 200);
    plan->cycle_length = random_below(seed, plan->step_count + 1);
    for (size_t number = 0; number < plan->step_count; number++) {
        uint64_t offsets[] = {PLAN_APART, random_below(seed, 8 * MIB), random_below(seed, 8) * MIB,
                              random_below(seed, 4096) * 4 * KIB,
                              random_below(seed, 100) == 0 ? SIZE_CEILING / 4 : 0};
        plan->steps[number] = (struct plan_step){random_step_size(seed),
                                                 offsets[random_below(seed, COUNT_OF(offsets))]};
    }
    plan_index(plan);
}

TEST(no_plan_makes_live_buffers_overlap)
{
    uint64_t planned = 0;
    for (uint64_t run = 0; run < 100; run++) {
        uint64_t seed = run << 32;
        struct options options = OPTION_DEFAULTS;
        options.limit = run % 3 == 0 ? 12 * MIB : TARN_NO_LIMIT;
        struct rig *rig = rig_create(run % 2 == 0 ? 4 * KIB : 64 * KIB, 2 * MIB, options,
                                     run % 5 == 0 ? "pool 2 300000" : "reserve 4M");
        make_random_steps(&rig->plan, &seed);
        for (int step = 0; step < 400; step++) {
            size_t victim = random_below(&seed, 16);
            const struct plan_cursor *cursor = &rig->router.cursor;
            bool obeys = cursor->next < rig->plan.step_count && random_below(&seed, 4) != 0;
            size_t size = obeys ? rig->plan.steps[cursor->next].size : random_step_size(&seed);
            fault_after(random_below(&seed, 16) == 0 ? (long)random_below(&seed, 3) : FAULT_NEVER);
            if (victim >= rig->live_count)
                assert_true(rig_malloc(rig, size) != NULL || fault_struck());
            else if (victim == 0)
                assert_true(rig_realloc(rig, rig->live[0].data, size) != NULL || fault_struck());
            else
                rig_free(rig, rig->live[victim].data);
        }
        planned += rig->router.counters.of[COUNTER_PLANNED_GETS];
        rig_destroy(rig);
    }
    assert_true(planned > 1000);
}
