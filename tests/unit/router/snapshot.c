/* A router restored from a snapshot goes on exactly as the one that it was taken from. */
#include "router/snapshot.h"
#include "support/rig.h"

static struct router twin;

static void restore(struct record *record, const struct buffer *buffer)
{
    struct buffer *restored;
    assert_true(
        snapshot_restore(&twin, record, buffer != NULL ? &buffer->entry->type : NULL, &restored));
}

/* One random call on the rig and, once it is restored, on the twin. */
static void step(struct rig *rig, bool restored, uint64_t *seed, uint64_t now)
{
    size_t victim = random_below(seed, 16);
    if (random_below(seed, 8) == 0) {
        size_t released = rig_release(rig, RELEASE_DECAY, now);
        assert_true(!restored || router_release(&twin, RELEASE_DECAY, now) == released);
    } else if (victim < rig->live_count) {
        /* Both blocks have the same addresses, and nothing spills. */
        char *data = rig->live[victim].data;
        rig_free(rig, data);
        if (restored)
            router_reclaim(&twin, router_find(&twin, data));
    } else {
        struct tarn_type type = {0};
        type_init_bytes(&type, victim % 3 == 0 ? MIB : 1 + random_below(seed, 3 * MIB), 0);
        char *data = rig_get(rig, &type, victim % 4 == 0);
        struct grant grant;
        if (!restored)
            return;
        assert_true(router_get(&twin, &type, victim % 4 == 0, NULL, &grant));
        assert_ptr_equal(grant.buffer->data, data);
        assert_int_equal(grant.route, rig->grant.route);
        assert_counter(rig, FOOTPRINT_BYTES, twin.counters.of[COUNTER_FOOTPRINT_BYTES]);
        assert_counter(rig, LIVE_BYTES, twin.counters.of[COUNTER_LIVE_BYTES]);
    }
}

TEST(a_restored_router_goes_on_like_the_original)
{
    static const char *const plans[] = {NULL, "reserve 9M\npool 3 1M", "match 77M\npool 3 1M"};
    for (uint64_t run = 0; run < 30; run++) {
        uint64_t seed = run << 32;
        uint64_t now = 0;
        size_t huge = run % 2 * 2 * MIB;
        struct rig *rig = rig_create(4 * KIB, huge, OPTION_DEFAULTS, plans[run % COUNT_OF(plans)]);
        for (int count = 0; count < 100; count++)
            step(rig, false, &seed, now += NS_PER_SECOND);
        rig_release(rig, RELEASE_DECAY, now);

        struct fake *fake = fake_create(4 * KIB, huge);
        router_init(&twin, &OPTION_DEFAULTS, rig->router.plan, &fake->backing);
        snapshot_take(&rig->router, restore);
        for (int count = 0; count < 200; count++)
            step(rig, true, &seed, now += NS_PER_SECOND);
        router_destroy(&twin);
        fake_destroy(fake);
        rig_destroy(rig);
    }
}
