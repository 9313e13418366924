/* Seeded runs of random calls, with refusals at random hooks. The rig is the model. */
#include "support/rig.h"

#define SEEDS 60
#define STEPS 600

static const struct {
    size_t page, huge;
} MACHINES[] = {{4 * KIB, 2 * MIB},  {4 * KIB, 0},  {16 * KIB, 32 * MIB},
                {64 * KIB, 2 * MIB}, {64 * KIB, 0}, {4 * KIB, 32 * KIB}};

static struct rig *random_rig(uint64_t *seed)
{
    static const char *const plans[] = {NULL, NULL, "reserve 9M\nmatch 1M\npool 3 1M\npool 2 70000",
                                        "reserve 30M\ntouch 5000000\npool 2 64K",
                                        "reserve 8M\nmatch 123\nmatch 77M\npool 4 1M"};
    static const uint64_t limits[] = {TARN_NO_LIMIT, TARN_NO_LIMIT, 16 * MIB, 5000001};
    struct options options = OPTION_DEFAULTS;
    options.limit = limits[random_below(seed, COUNT_OF(limits))];
    options.reserve = random_below(seed, 3) == 0 ? random_below(seed, 8 * MIB) : 0;
    size_t machine = random_below(seed, COUNT_OF(MACHINES));
    return rig_create(MACHINES[machine].page, MACHINES[machine].huge, options,
                      plans[random_below(seed, COUNT_OF(plans))]);
}

static size_t random_size(uint64_t *seed)
{
    static const size_t favourites[] = {64 * KIB, 70000, MIB};
    if (random_below(seed, 2) == 0)
        return favourites[random_below(seed, COUNT_OF(favourites))];
    return 1 + random_below(seed, 64 * KIB << random_below(seed, 7));
}

static void random_release(struct rig *rig, uint64_t *seed, uint64_t *now)
{
    enum release_cause cause = (enum release_cause)random_below(seed, RELEASE_CAUSE_COUNT);
    *now += random_below(seed, 8 * NS_PER_SECOND);
    size_t wanted = cause == RELEASE_PRESSURE ? random_below(seed, 8 * MIB) : 0;
    size_t before = rig->fake->held;
    size_t released = rig_release(rig, cause, cause == RELEASE_DECAY ? *now : wanted);
    if (cause != RELEASE_PRESSURE)
        assert_true(rig->fake->held >= min_size(before, min_size(rig->router.options.reserve,
                                                                 rig->router.workspace.limit)));
    else if (released < wanted)
        assert_int_equal(rig->fake->held, rig->router.lent);
}

static void random_call(struct rig *rig, uint64_t *seed, uint64_t *now)
{
    size_t choice = random_below(seed, 16);
    size_t victim = random_below(seed, 24);
    char *data = victim < rig->live_count ? rig->live[victim].data : NULL;
    if (choice == 0) {
        random_release(rig, seed, now);
    } else if (data == NULL) {
        struct tarn_type type = {0};
        type_init_bytes(&type, random_size(seed), choice < 3 ? 8 * KIB << victim % 10 : 0);
        assert_true(rig_get(rig, &type, choice % 4 == 0) != NULL || fault_struck());
    } else if (choice < 6) {
        size_t size =
            choice < 4 ? rig->live[victim].size + random_below(seed, 9000) : random_size(seed);
        assert_true(rig_realloc(rig, data, size) != NULL || fault_struck());
    } else {
        rig_free(rig, data);
    }
    if (rig->router.plan_stage == PLAN_MATCHED)
        rig_warm(rig, random_below(seed, 32 * MIB));
}

static void finish(struct rig *rig)
{
    while (rig->live_count != 0)
        rig_free(rig, rig->live[0].data);
    rig_release(rig, RELEASE_PRESSURE, UINT64_MAX);
    assert_counter(rig, FOOTPRINT_BYTES, 0);
    assert_int_equal(rig->router.workspace.extents.top, 0);
    assert_null(rig->router.pool.entries);
    rig_destroy(rig);
    assert_int_equal(meta_in_use(), 0);
}

TEST(the_router_agrees_with_a_plain_model)
{
    struct counters sum = {0};
    for (uint64_t run = 0; run < SEEDS; run++) {
        uint64_t seed = run << 32;
        uint64_t now = 0;
        struct rig *rig = random_rig(&seed);
        for (int step = 0; step < STEPS; step++) {
            bool faulty = run % 2 == 1 && random_below(&seed, 4) == 0;
            fault_after(faulty ? (long)random_below(&seed, 4) : FAULT_NEVER);
            random_call(rig, &seed, &now);
        }
        for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
            sum.of[counter] += rig->router.counters.of[counter];
        finish(rig);
    }
    /* The runs were not idle ones. */
    for (size_t counter = 0; counter < COUNTER_PLANNED_GETS; counter++)
        assert_true(sum.of[counter] > 100);
}

TEST(the_router_survives_a_refusal_at_each_hook_in_turn)
{
    for (uint64_t run = 0; run < 12; run++) {
        bool struck = true;
        for (long calls = 0; struck; calls++) {
            uint64_t seed = run << 32;
            uint64_t now = 0;
            struct rig *rig = random_rig(&seed);
            fault_after(calls);
            for (int step = 0; step < 12; step++)
                random_call(rig, &seed, &now);
            struck = fault_struck();
            assert_true(struck || calls > 5);
            finish(rig);
        }
    }
}
