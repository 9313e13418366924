/* Listed layouts, gathered into dense ones and scattered from them. */
#include <stdlib.h>

#include "../../relayout/plain.h"
#include "unit.h"

#define VALUES(...) (const int32_t[]){__VA_ARGS__}, sizeof((const int32_t[]){__VA_ARGS__})
#define NO_VALUES NULL, 0

/* Storage whose elements hold their own index, or noise where they are too small for it. */
static char *numbered(size_t count, size_t element)
{
    char *data = malloc(count * element);
    assert_non_null(data);
    for (uint32_t at = 0; at < count; at++) {
        uint32_t value = element < 4 ? (uint32_t)(scramble(at) >> 32) : at;
        if (element == 4)
            memcpy(data + at * element, &value, 4);
        else
            memcpy(data + at * element, &value, element);
    }
    return data;
}

/* Compares the destination's whole span with the plain walk's, and its start with `values`. */
static void check(struct layout to, struct layout from, tarn_kind kind, const int32_t *values,
                  size_t values_size)
{
    size_t element = tarn_kind_size(kind);
    size_t size = layout_span(&to) * element;
    char *source = numbered(layout_span(&from), element);
    char *results = malloc(2 * size);
    assert_non_null(results);
    memset(results, 0xff, 2 * size);
    const char *first = source + layout_below(&from) * element;
    char *target = results + layout_below(&to) * element;
    tarn_type *to_type = layout_type(&to, kind);
    tarn_type *from_type = layout_type(&from, kind);

    assert_ok(tarn_relayout_copy(to_type, target, from_type, first));
    plain_walk(&to, target + size, &from, first, element);
    assert_int_equal(memcmp(results, results + size, size), 0);
    if (values != NULL)
        assert_memory_equal(results, values, values_size);

    tarn_type_destroy(to_type);
    tarn_type_destroy(from_type);
    free(results);
    free(source);
}

static void gather(struct layout listed, tarn_kind kind, const int32_t *values, size_t size)
{
    check(layout_dense(listed), listed, kind, values, size);
}

static void scatter(struct layout listed, const int32_t *values, size_t size)
{
    check(listed, layout_dense(listed), TARN_KIND_I32, values, size);
}

static void both_ways(struct layout listed)
{
    gather(listed, TARN_KIND_I32, NO_VALUES);
    scatter(listed, NO_VALUES);
}

/* Dense [b,m,n,c] seen as [b,n,m,c]. */
static struct layout swapped(int64_t b, int64_t n, int64_t m, int64_t c)
{
    return (struct layout){4, {b, n, m, c}, {m * n * c, c, n * c, 1}};
}

static void transpose_round_128(int64_t channels)
{
    for (int64_t m = 124; m <= 130; m++) {
        for (int64_t n = 124; n <= 130; n++) {
            gather(swapped(1, n, m, channels), TARN_KIND_U8, NO_VALUES);
            gather(swapped(1, n, m, channels), TARN_KIND_I32, NO_VALUES);
            gather(swapped(1, n, m, channels), TARN_KIND_F32, NO_VALUES);
            gather(swapped(3, n, m, channels), TARN_KIND_F32, NO_VALUES);
        }
    }
}

TEST(relayout_transposes_one_channel_at_every_edge)
{
    transpose_round_128(1);
}

TEST(relayout_transposes_three_channels_at_every_edge)
{
    transpose_round_128(3);
}

TEST(relayout_transposes_five_channels_at_every_edge)
{
    transpose_round_128(5);
}

TEST(relayout_repeats_rows_of_stride_zero)
{
    gather((struct layout){3, {2, 3, 4}, {4, 0, 1}}, TARN_KIND_I32,
           VALUES(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 6, 7, 4, 5, 6, 7));
}

TEST(relayout_repeats_short_pairs)
{
    gather((struct layout){3, {3, 100, 2}, {2, 0, 1}}, TARN_KIND_I16, NO_VALUES);
}

TEST(relayout_follows_a_negative_stride)
{
    int32_t values[560];
    for (int32_t at = 0; at < 560; at++)
        values[at] = 480 - at / 80 * 80 + at % 80;
    assert_int_equal(values[559], 79);
    gather((struct layout){3, {7, 8, 10}, {-80, 10, 1}}, TARN_KIND_I32, values, sizeof values);
}

TEST(relayout_transposes_a_small_matrix)
{
    struct layout listed = {2, {10, 8}, {1, 10}};
    gather(listed, TARN_KIND_I32, VALUES(0, 10, 20));
    scatter(listed, NO_VALUES);
}

TEST(relayout_parts_evens_from_odds)
{
    int32_t values[160];
    for (int32_t at = 0; at < 160; at++)
        values[at] = at % 80 * 2 + at / 80;
    struct layout listed = {3, {2, 8, 10}, {1, 20, 2}};
    gather(listed, TARN_KIND_I32, values, sizeof values);
    scatter(listed, NO_VALUES);
}

TEST(relayout_transposes_three_by_two)
{
    struct layout listed = {2, {3, 2}, {1, 3}};
    gather(listed, TARN_KIND_I32, VALUES(0, 3, 1, 4, 2, 5));
    scatter(listed, VALUES(0, 2, 4, 1, 3, 5));
}

TEST(relayout_leaves_the_gaps_between_rows)
{
    struct layout listed = {3, {2, 2, 2}, {6, 3, 1}};
    gather(listed, TARN_KIND_I32, VALUES(0, 1, 3, 4, 6, 7, 9, 10));
    scatter(listed, VALUES(0, 1, -1, 2, 3, -1, 4, 5, -1, 6, 7));
}

TEST(relayout_leaves_the_gaps_between_planes)
{
    struct layout listed = {3, {2, 3, 3}, {25, 5, 1}};
    assert_int_equal(layout_span(&listed), 38);
    gather(listed, TARN_KIND_I32, NO_VALUES);
    scatter(listed, VALUES(0, 1, 2, -1, -1, 3, 4, 5, -1, -1, 6, 7, 8, -1, -1, -1, -1, -1, -1, -1,
                           -1, -1, -1, -1, -1, 9, 10, 11, -1, -1, 12, 13, 14, -1, -1, 15, 16, 17));
}

TEST(relayout_copies_a_large_dense_matrix)
{
    both_ways((struct layout){2, {1234, 5678}, {5678, 1}});
}

TEST(relayout_copies_large_padded_rows)
{
    struct layout listed = {3, {256, 256, 256}, {65792, 257, 1}};
    assert_int_equal(layout_span(&listed), 16842751);
    both_ways(listed);
}

TEST(relayout_reorders_large_runs)
{
    both_ways((struct layout){4, {3, 2, 1024, 1024}, {1048576, 3145728, 1024, 1}});
}

TEST(relayout_transposes_a_large_wide_matrix)
{
    both_ways((struct layout){2, {2049, 1025}, {1, 2049}});
}

TEST(relayout_transposes_a_large_tall_matrix)
{
    both_ways((struct layout){2, {1025, 2049}, {1, 1025}});
}

TEST(relayout_transposes_a_large_batch_of_power_of_two_squares)
{
    both_ways((struct layout){3, {10, 1024, 1024}, {1048576, 1, 1024}});
}

TEST(relayout_copies_short_padded_rows)
{
    struct layout listed = {3, {60, 60, 60}, {3969, 63, 1}};
    assert_int_equal(layout_span(&listed), 237948);
    both_ways(listed);
}

TEST(relayout_transposes_a_small_grey_image)
{
    gather(swapped(1, 256, 255, 1), TARN_KIND_F32, NO_VALUES);
    gather(swapped(1, 256, 255, 1), TARN_KIND_U8, NO_VALUES);
}

TEST(relayout_transposes_a_large_colour_image)
{
    gather(swapped(1, 1025, 513, 3), TARN_KIND_F32, NO_VALUES);
    gather(swapped(1, 1025, 513, 3), TARN_KIND_U8, NO_VALUES);
}

TEST(relayout_transposes_a_small_colour_image)
{
    gather(swapped(1, 256, 255, 3), TARN_KIND_F32, NO_VALUES);
}

TEST(relayout_transposes_a_large_grey_image)
{
    gather(swapped(1, 1025, 513, 1), TARN_KIND_F32, NO_VALUES);
}

TEST(relayout_transposes_large_images_of_six_channels)
{
    gather(swapped(2, 573, 987, 6), TARN_KIND_F32, NO_VALUES);
}

TEST(relayout_counts_each_side_over_its_own_shape)
{
    struct layout columns = {2, {3, 2}, {1, 3}};
    check((struct layout){1, {6}, {1}}, columns, TARN_KIND_I32, VALUES(0, 3, 1, 4, 2, 5));
    check((struct layout){2, {2, 3}, {4, 1}}, columns, TARN_KIND_I32, VALUES(0, 3, 1, -1, 4, 2, 5));
}

TEST(relayout_copies_between_long_rows_of_unrelated_lengths)
{
    check((struct layout){2, {4, 150}, {153, 1}}, (struct layout){2, {6, 100}, {-101, 1}},
          TARN_KIND_I32, NO_VALUES);
}

TEST(relayout_reverses_every_axis)
{
    both_ways((struct layout){3, {5, 3, 2}, {1, 5, 15}});
    both_ways((struct layout){4, {5, 3, 2, 3}, {1, 5, 15, 30}});
}
