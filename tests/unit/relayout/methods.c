/* Which method and kernels a relayout chooses, and what it says of itself. */
#include "prepare.h"

static void assert_method(struct layout to, struct layout from, tarn_relayout_method method,
                          size_t cell)
{
    tarn_relayout *relayout = prepare(to, from, 0);
    assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_METHOD), method);
    assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_CELL), cell);
    assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_BYTES), 4 * layout_count(&to));
    assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_BATCH), 0);
    tarn_relayout_destroy(relayout);
}

static void assert_gathers_by(struct layout from, tarn_relayout_method method, size_t cell)
{
    assert_method(layout_dense(from), from, method, cell);
}

/* A dense layout of these dims, with its axes in another order. */
static struct layout permuted(struct layout dense, const size_t *order)
{
    struct layout laid_out = layout_dense(dense);
    struct layout view = dense;
    for (size_t axis = 0; axis < dense.rank; axis++) {
        view.dims[axis] = dense.dims[order[axis]];
        view.strides[axis] = laid_out.strides[order[axis]];
    }
    return view;
}

#define DIMS(count, ...) ((struct layout){.rank = (count), .dims = {__VA_ARGS__}})
#define ORDER(...) ((const size_t[]){__VA_ARGS__})

static void assert_transpose(struct layout view, size_t batch, size_t height, size_t width,
                             size_t channels)
{
    for (int scatters = 0; scatters < 2; scatters++) {
        tarn_relayout *relayout =
            scatters ? prepare(view, layout_dense(view), 0) : prepare(layout_dense(view), view, 0);
        assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_METHOD),
                         TARN_RELAYOUT_TRANSPOSE);
        assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_BATCH), batch);
        assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_HEIGHT),
                         scatters ? width : height);
        assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_WIDTH),
                         scatters ? height : width);
        assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_CELL), 4 * channels);
        tarn_relayout_destroy(relayout);
    }
}

TEST(relayout_detects_a_single_transpose)
{
    assert_transpose(permuted(DIMS(2, 2, 3), ORDER(1, 0)), 1, 2, 3, 1);
    assert_transpose(permuted(DIMS(3, 2, 3, 5), ORDER(1, 0, 2)), 1, 2, 3, 5);
    assert_transpose(permuted(DIMS(3, 2, 3, 5), ORDER(0, 2, 1)), 2, 3, 5, 1);
    assert_transpose(permuted(DIMS(4, 3, 2, 3, 5), ORDER(0, 2, 1, 3)), 3, 2, 3, 5);
    assert_transpose(permuted(DIMS(4, 3, 2, 3, 5), ORDER(0, 1, 3, 2)), 6, 3, 5, 1);
    assert_transpose(permuted(DIMS(4, 2, 6, 7, 3), ORDER(0, 3, 1, 2)), 2, 42, 3, 1);
}

TEST(relayout_takes_reversed_axes_for_no_single_transpose)
{
    assert_gathers_by(permuted(DIMS(3, 2, 3, 5), ORDER(2, 1, 0)), TARN_RELAYOUT_PERMUTE, 4);
    assert_gathers_by(permuted(DIMS(4, 3, 2, 3, 5), ORDER(3, 2, 1, 0)), TARN_RELAYOUT_PERMUTE, 4);
}

TEST(relayout_collapses_matching_layouts_to_one_copy)
{
    assert_gathers_by((struct layout){4, {2, 1, 3, 4}, {12, 99, 4, 1}}, TARN_RELAYOUT_COPY, 96);
    assert_method(layout_dense(DIMS(2, 2, 3)), layout_dense(DIMS(2, 3, 2)), TARN_RELAYOUT_COPY, 24);
    struct layout backward_columns = {2, {3, 5}, {-1, 3}};
    assert_method(backward_columns, backward_columns, TARN_RELAYOUT_COPY, 60);
}

TEST(relayout_copies_rows_where_inner_strides_are_one)
{
    assert_gathers_by((struct layout){3, {2, 3, 4}, {20, 4, 1}}, TARN_RELAYOUT_ROWS, 48);
    assert_gathers_by((struct layout){3, {3, 2, 64}, {64, 192, 1}}, TARN_RELAYOUT_ROWS, 256);
}

TEST(relayout_walks_what_has_neither_runs_nor_a_common_shape)
{
    assert_gathers_by((struct layout){1, {9}, {2}}, TARN_RELAYOUT_WALK, 4);
    assert_method((struct layout){2, {2, 3}, {4, 1}}, (struct layout){2, {3, 2}, {3, 1}},
                  TARN_RELAYOUT_WALK, 4);
}

TEST(relayout_uses_the_kernels_asked_for_or_refuses)
{
    struct layout layout = {1, {4}, {1}};
    tarn_relayout_options options = TARN_RELAYOUT_OPTIONS_INIT;
    unsigned accepted = 0;
    uint64_t widest = 0;
    for (unsigned kernels = TARN_RELAYOUT_PORTABLE; kernels < 8; kernels++) {
        tarn_relayout *relayout = NULL;
        options.kernels = (tarn_relayout_kernels)kernels;
        tarn_status status = try_prepare(layout, layout, TARN_KIND_U8, &options, &relayout);
        if (status == TARN_OK) {
            accepted |= 1U << kernels;
            widest = tarn_relayout_read(relayout, TARN_RELAYOUT_KERNELS);
            assert_int_equal(widest, kernels);
        } else {
            assert_int_equal(status, TARN_ERROR_INVALID);
        }
        tarn_relayout_destroy(relayout);
    }
    unsigned expected = 1U << TARN_RELAYOUT_PORTABLE;
#if defined(__x86_64__)
    expected |= 1U << TARN_RELAYOUT_SSE2;
    expected |= __builtin_cpu_supports("avx2") ? 1U << TARN_RELAYOUT_AVX2 : 0;
#elif defined(__AARCH64EL__)
    expected |= 1U << TARN_RELAYOUT_NEON;
#endif
    assert_int_equal(accepted, expected);

    tarn_relayout *best = prepare(layout, layout, 0);
    assert_int_equal(tarn_relayout_read(best, TARN_RELAYOUT_KERNELS), widest);
    assert_int_equal(tarn_relayout_read(best, (tarn_relayout_figure)99), 0);
    tarn_relayout_destroy(best);
}

TEST(relayout_of_no_elements_succeeds_at_any_addresses)
{
    struct layout aliasing = {2, {5, 0}, {0, 0}};
    tarn_relayout *relayout = prepare(aliasing, (struct layout){0}, 4);
    assert_int_equal(tarn_relayout_read(relayout, TARN_RELAYOUT_METHOD), TARN_RELAYOUT_NOTHING);
    assert_ok(tarn_relayout_run(relayout, NULL, NULL));
    assert_ok(tarn_relayout_run_part(relayout, NULL, NULL, 1, 2));
    tarn_relayout_destroy(relayout);
}

TEST(relayout_copies_a_scalar)
{
    tarn_type *scalar = NULL;
    assert_ok(tarn_type_create_scalar(TARN_KIND_I32, &scalar));
    tarn_type *single = layout_type(&(struct layout){2, {1, 1}, {0, 7}}, TARN_KIND_I32);
    int32_t values[] = {5, -1, -1};
    assert_ok(tarn_relayout_copy(single, &values[1], scalar, &values[0]));
    assert_memory_equal(values, ((int32_t[]){5, 5, -1}), sizeof values);
    tarn_type_destroy(single);
    tarn_type_destroy(scalar);
}
