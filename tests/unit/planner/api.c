/* The contract of tarn_pack and tarn_pack_check. */
#include <math.h>

#include "tarn.h"
#include "unit.h"

static tarn_pack_result pack(const tarn_pack_buffer *buffers, size_t count,
                             const tarn_pack_options *options, size_t *offsets)
{
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    assert_ok(tarn_pack(buffers, count, options, offsets, &result));
    return result;
}

TEST(packing_lets_a_buffer_start_where_another_ends)
{
    const tarn_pack_buffer buffers[] = {{0, 2, 30, 0}, {2, UINT64_MAX, 30, 0}, {1, 3, 12, 0}};
    size_t offsets[3];
    tarn_pack_result result = pack(buffers, 3, NULL, offsets);
    assert_int_equal(result.height, 42);
    assert_int_equal(result.peak, 42);
    assert_int_equal(result.bound, 42);
    assert_int_equal(offsets[0], offsets[1]);
}

TEST(packing_gives_no_room_to_empty_buffers)
{
    const tarn_pack_buffer buffers[] = {{0, 9, 0, 0}, {4, 4, SIZE_MAX, 0}, {0, 9, 7, 0}};
    size_t offsets[] = {1, 1, 1};
    assert_int_equal(pack(buffers, 3, NULL, offsets).height, 7);
    assert_int_equal(offsets[0] + offsets[1] + offsets[2], 0);
    assert_int_equal(pack(buffers, 2, NULL, offsets).height, 0);
    assert_int_equal(pack(NULL, 0, NULL, NULL).height, 0);
}

TEST(packing_rounds_sizes_to_the_common_alignment_only)
{
    const tarn_pack_buffer buffers[] = {{0, 1, 10, 64}, {0, 1, 10, 64}};
    size_t offsets[2];
    tarn_pack_result result = pack(buffers, 2, NULL, offsets);
    assert_int_equal(result.height, 74);
    assert_int_equal(result.bound, 74);
    assert_int_equal(result.peak, 20);
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.alignment = 4096;
    assert_int_equal(pack(buffers, 2, &options, offsets).height, 8192);
    assert_int_equal(offsets[0] + offsets[1], 4096);
}

TEST(packing_refuses_wrong_arguments_and_writes_nothing)
{
    const tarn_pack_buffer good = {0, 1, 8, 0};
    size_t offsets[] = {5, 5};
    const tarn_pack_buffer wrong[] = {{2, 1, 8, 0}, {0, 1, 8, 24}};
    for (size_t at = 0; at < COUNT_OF(wrong); at++)
        assert_int_equal(tarn_pack(&wrong[at], 1, NULL, offsets, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pack(NULL, 1, NULL, offsets, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pack(&good, 1, NULL, NULL, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pack(&good, 1, NULL, offsets, &(tarn_pack_result){0}),
                     TARN_ERROR_INVALID);
    const tarn_pack_options options[] = {
        {0},
        {.struct_size = sizeof options[0], .alignment = 3},
        {.struct_size = sizeof options[0], .tolerance = -1},
        {.struct_size = sizeof options[0], .tolerance = NAN},
    };
    for (size_t at = 0; at < COUNT_OF(options); at++)
        assert_int_equal(tarn_pack(&good, 1, &options[at], offsets, NULL), TARN_ERROR_INVALID);
    const tarn_pack_buffer huge[] = {
        {0, 1, SIZE_CEILING, 0}, {0, 1, 1, 0}, {0, 1, SIZE_MAX, 0}, {0, 1, 1, SIZE_MAX / 2 + 1}};
    for (size_t at = 0; at + 1 < COUNT_OF(huge); at++)
        assert_int_equal(tarn_pack(&huge[at], 2, NULL, offsets, NULL), TARN_ERROR_OVERFLOW);
    assert_int_equal(offsets[0], 5);
    assert_int_equal(pack(huge, 1, NULL, offsets).height, SIZE_CEILING);
}

TEST(packing_checks_agree_with_comparing_every_pair)
{
    size_t valid = 0;
    for (uint64_t round = 0, seed = 0; round < 5000; round++) {
        tarn_pack_buffer buffers[12];
        size_t offsets[12];
        size_t count = 1 + random_below(&seed, 12);
        bool overlap = false;
        for (size_t a = 0; a < count; a++) {
            size_t lower = random_below(&seed, 8);
            buffers[a] = (tarn_pack_buffer){lower, lower + random_below(&seed, 5),
                                            random_below(&seed, 6), 0};
            offsets[a] = random_below(&seed, 20);
            for (size_t b = 0; b < a; b++)
                overlap |= max_size(buffers[a].lower, buffers[b].lower) <
                               min_size(buffers[a].upper, buffers[b].upper) &&
                           max_size(offsets[a], offsets[b]) <
                               min_size(offsets[a] + buffers[a].size, offsets[b] + buffers[b].size);
        }
        assert_int_equal(tarn_pack_check(buffers, count, offsets, NULL),
                         overlap ? TARN_ERROR_INVALID : TARN_OK);
        valid += !overlap;
    }
    assert_in_range(valid, 1000, 4000);
}

TEST(packing_checks_find_overlap_misalignment_and_overflow)
{
    const tarn_pack_buffer buffers[] = {{0, 2, 10, 0}, {1, 3, 4, 2}, {2, 4, 10, 0}};
    size_t height = 0;
    assert_ok(tarn_pack_check(buffers, 3, (size_t[]){0, 10, 0}, &height));
    assert_int_equal(height, 14);
    const size_t wrong[][3] = {{0, 8, 20}, {0, 2, 20}, {3, 0, 20}, {0, 10, 1}, {0, 11, 0}};
    for (size_t at = 0; at < COUNT_OF(wrong); at++)
        assert_int_equal(tarn_pack_check(buffers, 3, wrong[at], NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pack_check(buffers, 3, (size_t[]){SIZE_MAX - 3, 10, 0}, NULL),
                     TARN_ERROR_OVERFLOW);
    assert_int_equal(tarn_pack_check(buffers, 3, NULL, NULL), TARN_ERROR_INVALID);
}
