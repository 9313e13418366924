/* Moving free pages to a new buffer, and the pace of that. */
#include "router/pace.h"
#include "support/rig.h"

static bool allowed;

static bool allows(void *context)
{
    (void)context;
    return allowed;
}

static void move(void *context, void *to, void *from, size_t size)
{
    struct fake *fake = context;
    size_t page = fake->backing.page_size;
    struct fake_page *target = fake->pages + (size_t)((char *)to - fake->base) / page;
    struct fake_page *source = fake->pages + (size_t)((char *)from - fake->base) / page;
    for (size_t index = 0; index < size / page; index++) {
        assert_true(source[index].held && source[index].users == 0 && !target[index].held);
        target[index] = (struct fake_page){.held = true, .written = true};
        source[index] = (struct fake_page){0};
    }
}

static struct rig *moving_rig(size_t page_size, size_t huge_page_size, size_t limit)
{
    static const struct mover MOVER = {allows, move};
    struct options options = OPTION_DEFAULTS;
    options.limit = limit;
    struct rig *rig = rig_create(page_size, huge_page_size, options, NULL);
    rig->router.workspace.mover = &MOVER;
    allowed = true;
    return rig;
}

/* Leaves a hole of 8 MiB below a live buffer of 2. */
static struct rig *rig_with_hole(size_t huge_page_size)
{
    struct rig *rig = moving_rig(4 * KIB, huge_page_size, TARN_NO_LIMIT);
    char *first = rig_malloc(rig, 8 * MIB);
    rig_malloc(rig, 2 * MIB);
    rig_free(rig, first);
    return rig;
}

TEST(a_buffer_takes_the_pages_of_a_hole_that_is_too_small_for_it)
{
    for (size_t huge = 0; huge <= 2 * MIB; huge += 2 * MIB) {
        struct rig *rig = rig_with_hole(huge);
        rig_malloc(rig, 10 * MIB);
        assert_int_equal(rig->grant.flags, GET_MOVED);
        assert_counter(rig, PEAK_FOOTPRINT_BYTES, 12 * MIB);
        assert_counter(rig, RELEASED_BYTES, 0);
        rig_destroy(rig);
    }
}

TEST(no_pages_move_when_that_is_not_allowed_or_to_a_zeroed_buffer)
{
    for (int zeroed = 0; zeroed < 2; zeroed++) {
        struct rig *rig = rig_with_hole(2 * MIB);
        struct tarn_type type = {0};
        type_init_bytes(&type, 10 * MIB, 0);
        allowed = zeroed;
        rig_get(rig, &type, zeroed);
        assert_int_equal(rig->grant.flags, 0);
        assert_counter(rig, PEAK_FOOTPRINT_BYTES, 20 * MIB);
        rig_destroy(rig);
    }
}

TEST(random_traffic_never_moves_a_live_page)
{
    uint64_t moved = 0;
    for (uint64_t run = 0; run < 24; run++) {
        uint64_t seed = run << 32;
        struct rig *rig = moving_rig(4 * KIB, run % 3 == 0 ? 0 : 256 * KIB << run % 4,
                                     run % 5 == 0 ? 21000000 : TARN_NO_LIMIT);
        for (int step = 0; step < 300; step++) {
            size_t victim = random_below(&seed, 12);
            size_t size = 1 + random_below(&seed, 128 * KIB << random_below(&seed, 7));
            allowed = random_below(&seed, 8) != 0;
            if (step % 97 == 0)
                rig_release(rig, RELEASE_TRIM, 0);
            if (victim >= rig->live_count)
                assert_non_null(rig_malloc(rig, size));
            else if (victim == 0)
                assert_non_null(rig_realloc(rig, rig->live[0].data, size));
            else
                rig_free(rig, rig->live[victim].data);
        }
        moved += rig->router.workspace.moved;
        rig_destroy(rig);
    }
    assert_true(moved > 100 * MIB);
}

TEST(moves_are_allowed_in_a_burst_and_then_at_a_steady_pace)
{
    struct pace pace = {0};
    size_t moves = 0;
    for (; pace_allows(&pace, NS_PER_SECOND); moves++)
        pace_count_move(&pace);
    assert_int_equal(moves, PACE_BURST);
    for (moves = 0; pace_allows(&pace, NS_PER_SECOND + 10 * PACE_INTERVAL); moves++)
        pace_count_move(&pace);
    assert_int_equal(moves, 10);
}
