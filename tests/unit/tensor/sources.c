/* Tensors in a pool, a workspace or the heap, and binding tables. */
#include "support/fake.h"
#include "tensor/tensors.h"

static void fill(tarn_tensor *tensor, float value)
{
    for (size_t index = 0; index < count_of(tensor); index++)
        *float_at(tensor, index) = value;
}

static float sum(const tarn_tensor *tensor)
{
    float total = 0;
    for (size_t index = 0; index < count_of(tensor); index++)
        total += *float_at(tensor, index);
    return total;
}

static tarn_tensor *matrix(tarn_workspace *workspace, int64_t rows, int64_t columns, float value)
{
    tarn_tensor *tensor =
        tensor_of(TYPE(F32, rows, columns), TENSOR_OPTIONS(.workspace = workspace));
    fill(allocated(tensor), value);
    return tensor;
}

/* 100 bytes that sum to 2. */
static tarn_tensor *two_ones(tarn_workspace *workspace)
{
    tarn_tensor *tensor = matrix(workspace, 5, 5, 0);
    *float_at(tensor, 0) = *float_at(tensor, 5) = 1;
    assert_float_equal(sum(tensor), 2, 1e-5);
    return tensor;
}

static void multiply(tarn_tensor *product, const tarn_tensor *left, const tarn_tensor *right)
{
    size_t inner = (size_t)tarn_type_dims(tarn_tensor_type(right))[0];
    size_t columns = count_of(right) / inner;
    fill(product, 0);
    for (size_t index = 0; index < count_of(product); index++) {
        for (size_t step = 0; step < inner; step++)
            *float_at(product, index) += *float_at(left, index / columns * inner + step) *
                                         *float_at(right, step * columns + index % columns);
    }
}

TEST(a_workspace_is_charged_for_a_tensor_s_data_alone)
{
    tarn_workspace *workspace = SCOPED(.capacity = 65536);
    assert_figure(workspace, OFFSET, 0);
    DESTROY(two_ones(workspace));
    assert_figure(workspace, OFFSET, 100);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_tensor_spills_from_an_empty_workspace)
{
    tarn_workspace *workspace = SCOPED();
    DESTROY(two_ones(workspace));
    assert_figure(workspace, OFFSET, 0);
    assert_figure(workspace, SPILLED, 100);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(cycles_of_tensors_leave_a_workspace_as_it_was)
{
    tarn_workspace *workspace = SCOPED(.capacity = 65536);
    for (int cycle = 0; cycle <= 5; cycle++) {
        if (cycle != 0)
            assert_ok(tarn_workspace_enter(workspace));
        DESTROY(two_ones(workspace));
        assert_ok(tarn_workspace_leave(workspace));
    }
    assert_figure(workspace, CAPACITY, 65536);
    assert_figure(workspace, OFFSET, 0);
    assert_figure(workspace, SPILLED, 0);
    assert_ok(tarn_workspace_destroy(workspace));
}

static void charge_the_current_workspace(bool named)
{
    tarn_workspace *workspace = SCOPED(.capacity = 65536);
    assert_null(tarn_workspace_current());
    tarn_workspace_attach(workspace);
    assert_ptr_equal(tarn_workspace_current(), workspace);
    tarn_tensor *tensor = two_ones(named ? workspace : NULL);
    assert_figure(workspace, OFFSET, 100);
    DESTROY(tensor);
    assert_figure(workspace, OFFSET, 100);
    tarn_workspace_detach();
    assert_null(tarn_workspace_current());
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_tensor_that_names_no_source_uses_the_current_workspace)
{
    charge_the_current_workspace(false);
}

TEST(a_workspace_that_is_both_current_and_named_is_charged_once)
{
    charge_the_current_workspace(true);
}

TEST(a_named_source_and_a_clone_pass_the_current_workspace_by)
{
    tarn_workspace *current = SCOPED(.capacity = 4096);
    tarn_workspace *named = SCOPED(.capacity = 4096);
    tarn_workspace_attach(current);
    tarn_tensor *tensor = two_ones(named);
    tarn_tensor *clone = NULL;
    assert_ok(tarn_tensor_clone(tensor, &clone));
    DESTROY(tensor, clone, allocated(tensor_of(TYPE(U8, 9), TENSOR_OPTIONS(.heap = true))));
    assert_figure(current, DEMAND, 0);
    assert_figure(named, DEMAND, 100);
    assert_ok(tarn_workspace_destroy(current));
    assert_ok(tarn_workspace_destroy(named));
}

TEST(matrices_multiply_and_copy_within_a_workspace)
{
    for (size_t alignment = 0; alignment <= 1; alignment++) {
        tarn_workspace *workspace = SCOPED(.capacity = 65536, .alignment = alignment);
        tarn_tensor *x = matrix(workspace, 3, 3, 0);
        tarn_tensor *y = matrix(workspace, 3, 3, 0);
        tarn_tensor *z = matrix(workspace, 3, 3, 0);
        for (size_t index = 0; index < 9; index++) {
            *float_at(x, index) = (float)index + 1;
            *float_at(y, index) = -*float_at(x, index);
        }
        multiply(z, x, y);
        assert_ok(tarn_tensor_copy(y, x));
        assert_values(z, float, -30, -36, -42, -66, -81, -96, -102, -126, -150);
        assert_values(y, float, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        assert_figure(workspace, OFFSET, alignment == 1 ? 108 : 164);
        DESTROY(x, y, z);
        assert_ok(tarn_workspace_destroy(workspace));
    }
}

TEST(a_graph_spills_in_its_first_cycle_and_fits_exactly_after_that)
{
    tarn_tensor *x = matrix(NULL, 4, 16, 0);
    tarn_tensor *e = matrix(NULL, 16, 4, 0.25F);
    tarn_tensor *d = matrix(NULL, 4, 16, 0.5F);
    for (size_t index = 0; index < 64; index++)
        *float_at(x, index) = (float)(index >> 4) + 1;
    tarn_workspace *workspace = SCOPED();
    for (int cycle = 1; cycle <= 3; cycle++) {
        assert_ok(tarn_workspace_enter(workspace));
        tarn_tensor *h = matrix(workspace, 4, 4, 0);
        tarn_tensor *g = matrix(workspace, 4, 4, 0);
        tarn_tensor *r = matrix(workspace, 4, 4, 0);
        tarn_tensor *y = matrix(workspace, 4, 16, 0);
        multiply(h, x, e);
        for (size_t index = 0; index < 16; index++) {
            *float_at(g, index) = *float_at(h, index) - 8;
            *float_at(r, index) = *float_at(g, index) > 0 ? *float_at(g, index) : 0;
        }
        multiply(y, r, d);
        static const float rows[] = {0, 0, 8, 16};
        for (size_t index = 0; index < 64; index++)
            assert_float_equal(*float_at(y, index), rows[index / 16], 1e-5);
        assert_float_equal(sum(y), 384, 1e-5);
        assert_figure(workspace, SPILLED, cycle == 1 ? 448 : 0);
        assert_figure(workspace, CAPACITY, cycle == 1 ? 0 : 448);
        assert_figure(workspace, OFFSET, cycle == 1 ? 0 : 448);
        DESTROY(h, g, r, y);
        assert_ok(tarn_workspace_leave(workspace));
    }
    DESTROY(x, e, d);
    assert_ok(tarn_workspace_destroy(workspace));
}

static void fill_external(size_t skipped, size_t alignment, size_t first, size_t offset)
{
    static _Alignas(64) char memory[10001];
    char *block = memory + skipped;
    tarn_workspace *workspace =
        SCOPED(.external = block, .capacity = 10000, .alignment = alignment);
    assert_figure(workspace, CAPACITY, 10000);
    assert_figure(workspace, ALLOCATED, 10000);
    float values[100];
    for (size_t index = 0; index < 100; index++)
        values[index] = 2;
    tarn_tensor *tensor = tensor_of(TYPE(F32, 10, 10), TENSOR_OPTIONS(.workspace = workspace));
    memset(memory, 0, sizeof memory);
    assert_ok(tarn_tensor_set(tensor, values, 100));
    assert_ptr_equal(tarn_tensor_data(tensor), block + first);
    assert_figure(workspace, OFFSET, offset);
    assert_memory_equal(block + first, values, sizeof values);
    DESTROY(tensor);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_tensor_lies_in_an_external_block)
{
    fill_external(0, 0, 0, 400);
}

TEST(a_tensor_in_a_misaligned_external_block_has_the_workspace_s_alignment)
{
    fill_external(1, 1, 0, 400);
    fill_external(1, 0, 63, 463);
}

TEST(a_tensor_of_nine_gibibytes_is_one_spill_or_a_clean_error)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace = SCOPED(.capacity = 65536, .backing = &fake->backing);
    tarn_tensor *tensor =
        tensor_of(TYPE(F32, 256, 64, 384, 384), TENSOR_OPTIONS(.workspace = workspace));
    size_t most = fake->most_size;
    fake->most_size = GIB;
    assert_status(tarn_tensor_allocate(tensor), NO_MEMORY);
    assert_true(tarn_tensor_resizable(tensor));
    assert_figure(workspace, SPILLED, 0);
    fake->most_size = most;
    DESTROY(allocated(tensor));
    assert_figure(workspace, SPILLS, 1);
    assert_figure(workspace, SPILLED, UINT64_C(9663676416));
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}

TEST(a_reusing_workspace_gets_a_tensor_s_buffer_back_and_outlives_it)
{
    tarn_workspace *workspace = REUSING();
    tarn_tensor *tensor = two_ones(workspace);
    assert_status(tarn_workspace_destroy(workspace), BUSY);
    assert_ok(tarn_tensor_release(tensor));
    assert_figure(workspace, OFFSET, 0);
    DESTROY(tensor);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(any_alignment_holds_on_the_heap_and_in_a_workspace)
{
    tarn_workspace *workspaces[] = {NULL, SCOPED(.alignment = 1), SCOPED(), REUSING()};
    static const size_t alignments[] = {1, 3, 48, 339, 4096};
    for (size_t index = 0; index < COUNT_OF(workspaces); index++) {
        for (size_t at = 0; at < COUNT_OF(alignments); at++) {
            tarn_tensor *tensor =
                allocated(tensor_of(aligned_to(TYPE(F32, 7), alignments[at]),
                                    TENSOR_OPTIONS(.workspace = workspaces[index])));
            assert_aligned(tarn_tensor_data(tensor), alignments[at]);
            assert_aligned(tarn_tensor_data(tensor), sizeof(float));
            fill(tensor, 1);
            DESTROY(tensor);
        }
        assert_ok(tarn_workspace_destroy(workspaces[index]));
    }
}

TEST(elements_are_aligned_in_a_workspace_that_aligns_less)
{
    for (size_t alignment = 1; alignment < sizeof(double); alignment *= 2) {
        tarn_workspace *workspace = SCOPED(.capacity = 4096, .alignment = alignment);
        void *before;
        assert_ok(tarn_workspace_alloc(workspace, 1, &before));
        tarn_tensor *tensor =
            allocated(tensor_of(TYPE(F64, 3), TENSOR_OPTIONS(.workspace = workspace)));
        assert_aligned(tarn_tensor_data(tensor), sizeof(double));
        DESTROY(tensor);
        assert_ok(tarn_workspace_destroy(workspace));
    }
}

TEST(a_warm_tensor_allocates_and_releases_with_no_other_memory)
{
    tarn_pool *pool = pool_on(NULL, false);
    tarn_workspace *workspace = SCOPED(.capacity = 4096);
    tarn_tensor *pooled = allocated(tensor_of(TYPE(F32, 8), TENSOR_OPTIONS(.pool = pool)));
    tarn_tensor *scoped = two_ones(workspace);
    fault_after(0);
    for (int cycle = 0; cycle < 3; cycle++) {
        assert_ok(tarn_tensor_release(allocated(allocated(pooled))));
        assert_ok(tarn_tensor_release(allocated(allocated(scoped))));
    }
    assert_false(fault_struck());
    DESTROY(pooled, scoped);
    assert_ok(tarn_pool_destroy(pool));
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_padded_tensor_takes_plain_bytes_from_a_pool)
{
    tarn_pool *pool = pool_on(NULL, true);
    tarn_tensor *tensor = tensor_of(TYPE(F32, 2, 2), TENSOR_OPTIONS(.pool = pool));
    assert_ok(tarn_tensor_pad(tensor, &(tarn_padding){1, 1, 1, 1}, NULL));
    assert_status(tarn_tensor_allocate(tensor), EXHAUSTED);
    tarn_type *bytes = TYPE(BYTES, 64);
    assert_ok(tarn_pool_reserve(pool, bytes, 1));
    fill(allocated(tensor), 1);
    assert_status(tarn_pool_destroy(pool), BUSY);
    DESTROY(tensor);
    tarn_type_destroy(bytes);
    assert_ok(tarn_pool_destroy(pool));
}

static void check_pool(tarn_pool *pool, size_t count, const int64_t *figures)
{
    for (size_t figure = 0; figure < count; figure++)
        assert_int_equal(tarn_pool_read(pool, (tarn_pool_figure)figure), figures[figure]);
}

static tarn_tensor *pooled(tarn_pool *pool)
{
    return allocated(tensor_of(TYPE(F32, 1, 2, 3), TENSOR_OPTIONS(.pool = pool)));
}

TEST(a_table_sends_pooled_tensors_back_and_frees_the_others)
{
    tarn_pool *pool = pool_on(NULL, false);
    tarn_table *table = NULL;
    assert_ok(tarn_table_create(&table));
    assert_ok(tarn_table_bind(table, 1, pooled(pool)));
    assert_ok(tarn_table_bind(table, 2, allocated(TENSOR(F32, 1, 2, 3))));
    tarn_table_clear(table);
    check_pool(pool, SHAPE(1, 1, 1, 1, 1, 1, 0));

    assert_ok(tarn_table_bind(table, 1, pooled(pool)));
    tarn_table_erase(table, 1);
    check_pool(pool, SHAPE(1, 1, 1, 1, 2, 2, 0));

    assert_ok(tarn_table_bind(table, 1, pooled(pool)));
    tarn_table_destroy(table);
    check_pool(pool, SHAPE(1, 1, 1, 1, 3, 3, 0));
    assert_ok(tarn_pool_destroy(pool));
}

TEST(a_key_and_a_tensor_are_each_bound_once)
{
    tarn_table *table = NULL;
    assert_ok(tarn_table_create(&table));
    tarn_tensor *first = TENSOR(U8, 1);
    tarn_tensor *second = TENSOR(U8, 2);
    assert_ok(tarn_table_bind(table, UINT64_MAX, first));
    assert_status(tarn_table_bind(table, UINT64_MAX, second), BUSY);
    assert_status(tarn_table_bind(table, 0, first), BUSY);
    tarn_table_erase(table, 0);
    assert_ptr_equal(tarn_table_find(table, UINT64_MAX), first);
    DESTROY(first, second);
    assert_null(tarn_table_find(table, UINT64_MAX));
    tarn_table_destroy(table);
}
