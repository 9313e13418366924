/* How low tarn_pack gets, against brute force and against inputs whose best height is known. */
#include "tarn.h"
#include "unit.h"

#define MOST_BUFFERS 20000

struct input {
    tarn_pack_buffer buffers[MOST_BUFFERS];
    size_t offsets[MOST_BUFFERS];
    size_t count;
};

static struct input input;

static bool live_together(size_t a, size_t b)
{
    return max_size(input.buffers[a].lower, input.buffers[b].lower) <
           min_size(input.buffers[a].upper, input.buffers[b].upper);
}

/* Packs the input, and checks the offsets pair by pair where that is quick. */
static tarn_pack_result pack(tarn_pack_options options)
{
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    assert_ok(tarn_pack(input.buffers, input.count, &options, input.offsets, &result));
    size_t height;
    assert_ok(tarn_pack_check(input.buffers, input.count, input.offsets, &height));
    assert_int_equal(result.height, height);
    assert_in_range(result.bound, result.peak, height);
    for (size_t a = 0; a < input.count && input.count <= 1000; a++) {
        assert_aligned(input.offsets[a], max_size(input.buffers[a].alignment, 1));
        for (size_t b = 0; b < a; b++)
            assert_true(!live_together(a, b) ||
                        input.offsets[a] + input.buffers[a].size <= input.offsets[b] ||
                        input.offsets[b] + input.buffers[b].size <= input.offsets[a]);
    }
    return result;
}

static tarn_pack_options within(size_t capacity, uint64_t steps)
{
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.capacity = capacity;
    options.steps = steps;
    return options;
}

/* Pushed down and sorted by offset, any packing is some order in which each buffer goes on top of
 * its neighbours. This tries every such order that could beat `best`. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as there are buffers, a dozen.
static size_t brute_force(unsigned placed, size_t last, size_t height, size_t best)
{
    if (placed + 1 == 1U << input.count)
        return height;
    for (size_t next = 0; next < input.count; next++) {
        if ((placed >> next & 1) != 0)
            continue;
        size_t offset = 0;
        for (size_t other = 0; other < input.count; other++) {
            if ((placed >> other & 1) != 0 && live_together(next, other))
                offset = max_size(offset, input.offsets[other] + input.buffers[other].size);
        }
        offset = input.offsets[next] = align_up(offset, max_size(input.buffers[next].alignment, 1));
        size_t top = max_size(height, offset + input.buffers[next].size);
        bool is_sorted = placed == 0 || offset > input.offsets[last] ||
                         (offset == input.offsets[last] && next > last);
        if (is_sorted && top < best)
            best = brute_force(placed | 1U << next, next, top, best);
    }
    return best;
}

/* Returns whether the lowest packing is above the peak. */
static bool agree_with_brute_force(void)
{
    size_t lowest = brute_force(0, 0, 0, SIZE_MAX);
    tarn_pack_result result = pack(within(TARN_NO_LIMIT, TARN_PACK_DEFAULT_STEPS));
    assert_int_equal(result.height, lowest);
    assert_int_equal(result.bound, lowest);
    assert_int_equal(pack(within(lowest, TARN_PACK_DEFAULT_STEPS)).height, lowest);
    assert_int_equal(pack(within(lowest - 1, TARN_PACK_DEFAULT_STEPS)).bound, lowest);
    return lowest > result.peak;
}

/* No packing of these reaches their peak of 4. */
static const tarn_pack_buffer ABOVE_PEAK[] = {{0, 1, 2, 0}, {0, 2, 2, 0}, {1, 3, 1, 0},
                                              {1, 4, 1, 0}, {2, 4, 1, 0}, {3, 5, 2, 0},
                                              {4, 5, 2, 0}, {2, 3, 1, 0}};

TEST(packing_proves_that_a_peak_is_out_of_reach)
{
    input.count = COUNT_OF(ABOVE_PEAK);
    memcpy(input.buffers, ABOVE_PEAK, sizeof ABOVE_PEAK);
    assert_true(agree_with_brute_force());
    assert_int_equal(pack(within(4, TARN_PACK_ANY_STEPS)).bound, 5);
}

TEST(packing_agrees_with_brute_force_near_an_unreachable_peak)
{
    size_t above_peak = 0;
    for (uint64_t round = 0, seed = 1; round < 400; round++) {
        size_t scale = (size_t)1 << random_below(&seed, 40);
        input.count = COUNT_OF(ABOVE_PEAK) + 1;
        for (size_t at = 0; at < COUNT_OF(ABOVE_PEAK); at++) {
            input.buffers[at] = ABOVE_PEAK[at];
            input.buffers[at].size =
                ABOVE_PEAK[at].size * scale + random_below(&seed, scale / 2 + 1);
        }
        size_t lower = random_below(&seed, 5);
        input.buffers[COUNT_OF(ABOVE_PEAK)] = (tarn_pack_buffer){
            lower, lower + 1 + random_below(&seed, 3), 1 + random_below(&seed, 3), 0};
        above_peak += agree_with_brute_force();
    }
    assert_in_range(above_peak, 100, 400);
}

TEST(packing_agrees_with_brute_force_under_alignments)
{
    size_t above_peak = 0;
    for (uint64_t round = 0, seed = 2; round < 1500; round++) {
        input.count = 2 + random_below(&seed, 7);
        size_t factor = 1 + random_below(&seed, 6);
        size_t least = (size_t)1 << random_below(&seed, 3);
        for (size_t at = 0; at < input.count; at++) {
            size_t lower = random_below(&seed, 6);
            size_t most = round % 3 == 0 && random_below(&seed, 2) == 0 ? GIB : 9;
            input.buffers[at] = (tarn_pack_buffer){lower, lower + 1 + random_below(&seed, 4),
                                                   factor * (1 + random_below(&seed, most)),
                                                   least << random_below(&seed, 1 + round % 4)};
        }
        above_peak += agree_with_brute_force();
    }
    assert_in_range(above_peak, 500, 1500);
}

/* Cuts a full block into buffers, which therefore fit back into it with no byte to spare. */
static void cut_block(size_t count, size_t height, uint64_t seed)
{
    input.buffers[0] = (tarn_pack_buffer){0, 1024, height, 0};
    for (input.count = 1; input.count < count;) {
        tarn_pack_buffer *whole = &input.buffers[random_below(&seed, input.count)];
        tarn_pack_buffer piece = *whole;
        size_t span = piece.upper - piece.lower;
        if (span * piece.size < 512 * height / input.count || span < 2 || piece.size < 2)
            continue;
        if (random_below(&seed, 2) == 0) {
            piece.lower = whole->upper = piece.lower + 1 + random_below(&seed, span - 1);
        } else {
            piece.size = 1 + random_below(&seed, piece.size - 1);
            whole->size -= piece.size;
        }
        input.buffers[input.count++] = piece;
    }
}

static void scatter(size_t count, size_t longest, uint64_t seed)
{
    input.count = count;
    for (size_t at = 0; at < count; at++) {
        size_t lower = random_below(&seed, count);
        input.buffers[at] = (tarn_pack_buffer){lower, lower + 1 + random_below(&seed, longest),
                                               1 + random_below(&seed, MIB), 0};
    }
}

TEST(packing_puts_a_block_that_was_cut_up_together_again)
{
    size_t searched = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        cut_block(40 + 5 * seed, 1024, seed << 32);
        tarn_pack_result result = pack(within(1024, 10 * TARN_PACK_DEFAULT_STEPS));
        assert_int_equal(result.height, 1024);
        searched += result.steps != 0;
    }
    assert_in_range(searched, 20, 30);
}

/* A window of buffers, of which a random one makes way for each new one: the peak is everywhere. */
static void churn(size_t count, size_t window, uint64_t seed)
{
    size_t live[64];
    for (input.count = 0; input.count < count; input.count++) {
        size_t place = input.count < window ? input.count : random_below(&seed, window);
        if (input.count >= window)
            input.buffers[live[place]].upper = input.count;
        input.buffers[input.count] =
            (tarn_pack_buffer){input.count, count, 200 + random_below(&seed, 100), 0};
        live[place] = input.count;
    }
}

TEST(packing_a_long_input_improves_on_the_heuristics)
{
    churn(5000, 16, 3);
    tarn_pack_result quick = pack(within(TARN_NO_LIMIT, 0));
    assert_int_equal(quick.steps, 0);
    tarn_pack_result result = pack(within(TARN_NO_LIMIT, TARN_PACK_DEFAULT_STEPS));
    assert_true(result.height < quick.height);
}

/* Weights are loaded one by one, and then come cycles that each fit in 1024. */
static size_t load_and_serve(size_t weights, size_t cycles)
{
    static struct input whole;
    whole.count = 0;
    size_t height = 1024;
    for (size_t at = 0; at < weights; at++) {
        whole.buffers[whole.count++] = (tarn_pack_buffer){at, UINT64_MAX, 1 + at % 9, 0};
        whole.buffers[whole.count++] = (tarn_pack_buffer){at, at + 1, 3, 0};
        height += 1 + at % 9;
    }
    for (size_t cycle = 0; cycle < cycles; cycle++) {
        cut_block(60, 1024, cycle << 32);
        for (size_t at = 0; at < input.count; at++) {
            input.buffers[at].lower += weights + 1024 * cycle;
            input.buffers[at].upper += weights + 1024 * cycle;
            whole.buffers[whole.count++] = input.buffers[at];
        }
    }
    input = whole;
    return height;
}

TEST(packing_finds_the_cycles_above_many_weights)
{
    size_t height = load_and_serve(2500, 200);
    assert_true(pack(within(TARN_NO_LIMIT, 0)).height > height);
    assert_int_equal(pack(within(TARN_NO_LIMIT, 10 * TARN_PACK_DEFAULT_STEPS)).height, height);
}

TEST(packing_copes_with_deep_nests_and_crowds)
{
    input.count = MOST_BUFFERS;
    for (size_t at = 0; at < MOST_BUFFERS / 2; at++) {
        input.buffers[2 * at] = (tarn_pack_buffer){at, MOST_BUFFERS, 1 + at % 7, 0};
        input.buffers[2 * at + 1] = (tarn_pack_buffer){at, at + 1, 1 + at % 5, 0};
    }
    tarn_pack_result result = pack(within(TARN_NO_LIMIT, 0));
    assert_int_equal(result.height, result.peak);
    scatter(MOST_BUFFERS, MOST_BUFFERS, 4);
    result = pack(within(TARN_NO_LIMIT, 1000000));
    assert_true(result.height < result.peak + result.peak / 50);
}

TEST(packing_keeps_to_its_steps_and_repeats_itself)
{
    static size_t first[MOST_BUFFERS];
    cut_block(1000, MIB, 5);
    tarn_pack_result result = pack(within(TARN_NO_LIMIT, 20000000));
    assert_in_range(result.steps, 20000000, 21000000);
    assert_false(result.timed_out);
    assert_int_equal(result.bound, MIB);
    memcpy(first, input.offsets, sizeof first);
    assert_int_equal(pack(within(TARN_NO_LIMIT, 20000000)).steps, result.steps);
    assert_memory_equal(first, input.offsets, sizeof first);
}

TEST(packing_stops_within_the_tolerance)
{
    cut_block(1000, MIB, 5);
    size_t quick = pack(within(TARN_NO_LIMIT, 0)).height;
    tarn_pack_options options = within(TARN_NO_LIMIT, TARN_PACK_ANY_STEPS);
    options.tolerance = 0.9 * (double)(quick - MIB) / MIB;
    assert_in_range(pack(options).height, MIB, quick - (quick - MIB) / 10);
}

TEST(packing_out_of_time_is_fair_and_claims_no_proof)
{
    scatter(MOST_BUFFERS, 100, 6);
    tarn_pack_options options = within(TARN_NO_LIMIT, TARN_PACK_ANY_STEPS);
    options.timeout_ns = 1;
    tarn_pack_result result = pack(options);
    assert_true(result.timed_out);
    assert_int_equal(result.bound, result.peak);
    assert_in_range(result.height, result.peak + 1, result.peak + result.peak / 10);
}

/* Refuses one allocation after another, in strides that grow by the fraction `spread`. */
static void pack_without_memory(double spread)
{
    tarn_pack_result whole = pack(within(TARN_NO_LIMIT, TARN_PACK_DEFAULT_STEPS));
    assert_true(whole.steps != 0);
    bool struck = true;
    for (long calls = 0; struck; calls += 1 + (long)(spread * (double)calls)) {
        tarn_pack_result result = TARN_PACK_RESULT_INIT;
        input.offsets[0] = SIZE_MAX;
        fault_after(calls);
        tarn_status status = tarn_pack(input.buffers, input.count, NULL, input.offsets, &result);
        struck = fault_struck();
        fault_after(FAULT_NEVER);
        assert_int_equal(status, struck ? TARN_ERROR_NO_MEMORY : TARN_OK);
        assert_int_equal(result.height, struck ? 0 : whole.height);
        assert_int_equal(input.offsets[0] == SIZE_MAX, struck);
        assert_int_equal(meta_in_use(), 0);
    }
}

TEST(packing_without_memory_changes_nothing)
{
    input.count = COUNT_OF(ABOVE_PEAK);
    memcpy(input.buffers, ABOVE_PEAK, sizeof ABOVE_PEAK);
    pack_without_memory(0);
    load_and_serve(100, 40);
    pack_without_memory(0.2);
}
