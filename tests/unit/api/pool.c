#include <stdio.h>

#include "support/handles.h"

static tarn_pool *pool;
static tarn_type *floats;    /* 24 bytes */
static tarn_type *quantised; /* 6 bytes */

static void begin(tarn_workspace *workspace, bool fixed)
{
    pool = pool_on(workspace, fixed);
    floats = TYPE(F32, 1, 2, 3);
    quantised = TYPE(QI8, 3, 2, 1);
    assert_ok(tarn_type_set_quantization(quantised, 1, 4));
}

static void reclaim(void *data)
{
    assert_ok(tarn_pool_reclaim(pool, data));
}

/* Reclaims the buffers that are still lent. */
#define END(...) end((void *[]){__VA_ARGS__, NULL})
static void end(void *const *lent)
{
    for (; *lent != NULL; lent++)
        reclaim(*lent);
    assert_ok(tarn_pool_destroy(pool));
    tarn_type_destroy(floats);
    tarn_type_destroy(quantised);
}

/* "types,idle,allocs,inline,gets,reclaims,frees" */
static const char *figures(void)
{
    static char text[160];
    uint64_t of[TARN_POOL_LENT + 1];
    for (size_t figure = 0; figure < COUNT_OF(of); figure++)
        of[figure] = tarn_pool_read(pool, (tarn_pool_figure)figure);
    assert_int_equal(of[TARN_POOL_LENT],
                     of[TARN_POOL_ALLOCS] - of[TARN_POOL_FREES] - of[TARN_POOL_IDLE]);
    snprintf(text, sizeof text, "%lu,%lu,%lu,%lu,%lu,%lu,%lu", of[0], of[1], of[2], of[3], of[4],
             of[5], of[6]);
    return text;
}
#define assert_figures(expected) assert_string_equal(figures(), expected)

static tarn_status failed_get(const tarn_type *type)
{
    void *data = (void *)1;
    tarn_status status = tarn_pool_get(pool, type, &data);
    assert_null(data);
    return status;
}

TEST(a_get_takes_a_reserved_buffer)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    char *data = get(pool, floats);
    assert_aligned(data, 64);
    assert_memory_equal(tarn_type_dims(tarn_pool_type_of(pool, data)), DIMS(1, 2, 3), 24);
    assert_figures("1,0,1,0,1,0,0");
    END(data);
}

TEST(a_reclaimed_buffer_serves_again_and_is_not_zeroed)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    char *data = get(pool, floats);
    memset(data, 7, 24);
    reclaim(data);
    assert_ptr_equal(get(pool, floats), data);
    assert_true(data[0] == 7 && data[23] == 7);
    assert_figures("1,0,1,0,2,1,0");
    END(data);
}

TEST(a_pool_grows_past_its_reserve)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    char *first = get(pool, floats);
    char *second = get(pool, floats);
    assert_ptr_not_equal(first, second);
    assert_figures("1,0,2,1,2,0,0");
    END(first, second);
}

TEST(a_fixed_pool_runs_out_until_a_reclaim)
{
    begin(NULL, true);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    char *data = get(pool, floats);
    assert_int_equal(failed_get(floats), TARN_ERROR_EXHAUSTED);
    reclaim(data);
    data = get(pool, floats);
    assert_figures("1,0,1,0,3,1,0");
    END(data);
}

TEST(a_get_registers_its_type)
{
    begin(NULL, false);
    char *first = get(pool, floats);
    char *second = get(pool, floats);
    assert_figures("1,0,2,2,2,0,0");
    END(first, second);
}

TEST(each_type_has_its_own_buffers)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    assert_ok(tarn_pool_reserve(pool, quantised, 5));
    char *buffers[10];
    for (size_t index = 0; index < 10; index++) {
        buffers[index] = get(pool, index % 2 == 0 ? floats : quantised);
        for (size_t other = 0; other < index; other++)
            assert_ptr_not_equal(buffers[index], buffers[other]);
    }
    assert_figures("2,0,10,4,10,0,0");
    for (size_t index = 0; index < 10; index++)
        reclaim(buffers[index]);
    assert_figures("2,10,10,4,10,10,0");
    END(NULL);
}

TEST(cycles_within_the_reserves_allocate_nothing)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    assert_ok(tarn_pool_reserve(pool, quantised, 1));
    for (int cycle = 0; cycle < 2; cycle++) {
        char *first = get(pool, floats);
        char *second = get(pool, quantised);
        reclaim(first);
        reclaim(second);
    }
    assert_figures("2,2,2,0,4,4,0");
    END(NULL);
}

TEST(clear_frees_idle_buffers_and_keeps_types)
{
    begin(NULL, false);
    reclaim(get(pool, floats));
    assert_figures("1,1,1,1,1,1,0");
    tarn_pool_clear(pool);
    reclaim(get(pool, floats));
    assert_figures("1,1,2,2,2,2,1");
    END(NULL);
}

TEST(a_failed_get_of_a_fixed_pool_counts_but_registers_nothing)
{
    begin(NULL, true);
    assert_int_equal(failed_get(floats), TARN_ERROR_EXHAUSTED);
    assert_figures("0,0,0,0,1,0,0");
    END(NULL);
}

TEST(another_zero_point_is_another_type)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, quantised, 1));
    assert_ok(tarn_type_set_quantization(quantised, 1, 5));
    char *data = get(pool, quantised);
    assert_figures("2,1,2,1,1,0,0");
    END(data);
}

TEST(a_second_reclaim_is_refused)
{
    begin(NULL, false);
    char *data = get(pool, floats);
    reclaim(data);
    assert_int_equal(tarn_pool_reclaim(pool, data), TARN_ERROR_NOT_LENT);
    assert_null(tarn_pool_type_of(pool, data));
    assert_figures("1,1,1,1,1,1,0");
    END(NULL);
}

TEST(the_last_buffer_in_is_the_first_out)
{
    begin(NULL, false);
    char *first = get(pool, floats);
    char *second = get(pool, floats);
    reclaim(first);
    reclaim(second);
    assert_ptr_equal(get(pool, floats), second);
    assert_ptr_equal(get(pool, floats), first);
    END(first, second);
}

TEST(reserves_add_up_and_one_of_no_buffers_registers_the_type)
{
    begin(NULL, true);
    assert_ok(tarn_pool_reserve(pool, floats, 2));
    assert_ok(tarn_pool_reserve(pool, floats, 3));
    assert_ok(tarn_pool_reserve(pool, quantised, 0));
    assert_figures("2,5,5,0,0,0,0");
    END(NULL);
}

TEST(a_lent_buffer_survives_clear_and_holds_up_destroy)
{
    begin(NULL, false);
    assert_ok(tarn_pool_reserve(pool, floats, 2));
    char *data = get(pool, floats);
    assert_int_equal(tarn_pool_destroy(pool), TARN_ERROR_BUSY);
    assert_figures("1,1,2,0,1,0,0");
    tarn_pool_clear(pool);
    memset(data, 1, 24);
    reclaim(data);
    assert_figures("1,1,2,0,1,1,1");
    END(NULL);
}

TEST(a_pool_refuses_types_that_it_cannot_serve)
{
    begin(NULL, false);
    tarn_type *empty = TYPE(F32, 0);
    tarn_type *huge = TYPE(U8, INT64_MAX);
    assert_int_equal(tarn_pool_reserve(pool, empty, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reserve(pool, huge, 1), TARN_ERROR_OVERFLOW);
    assert_int_equal(tarn_pool_reserve(pool, floats, SIZE_MAX), TARN_ERROR_OVERFLOW);
    assert_int_equal(failed_get(empty), TARN_ERROR_INVALID);
    assert_int_equal(failed_get(huge), TARN_ERROR_OVERFLOW);
    assert_figures("0,0,0,0,2,0,0");
    tarn_type_destroy(empty);
    tarn_type_destroy(huge);
    END(NULL);
}

TEST(a_pool_lends_aligned_bytes_and_the_whole_span_of_a_reversed_type)
{
    begin(NULL, false);
    tarn_type *bytes = TYPE(BYTES, 100);
    assert_ok(tarn_type_set_alignment(bytes, 339));
    assert_int_equal(failed_get(bytes), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reserve(pool, bytes, 1), TARN_ERROR_INVALID);
    assert_ok(tarn_type_set_alignment(bytes, 8192));
    char *aligned = get(pool, bytes);
    assert_aligned(aligned, 8192);

    assert_ok(tarn_type_set_strides(floats, DIMS(0, -100, 1)));
    char *reversed = get(pool, floats);
    memset(reversed, 1, 103 * sizeof(float));
    tarn_type_destroy(bytes);
    END(aligned, reversed);
}

TEST(a_pool_takes_null_arguments_calmly)
{
    begin(NULL, false);
    void *data;
    assert_int_equal(tarn_pool_create(NULL, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reserve(NULL, floats, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reserve(pool, NULL, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_get(NULL, floats, &data), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_get(pool, floats, NULL), TARN_ERROR_INVALID);
    assert_int_equal(failed_get(NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reclaim(NULL, &data), TARN_ERROR_INVALID);
    assert_int_equal(tarn_pool_reclaim(pool, NULL), TARN_ERROR_NOT_LENT);
    assert_null(tarn_pool_type_of(NULL, &data));
    assert_int_equal(tarn_pool_read(NULL, TARN_POOL_GETS), 0);
    assert_int_equal(tarn_pool_read(pool, (tarn_pool_figure)99), 0);
    tarn_pool_clear(NULL);
    assert_ok(tarn_pool_destroy(NULL));
    END(NULL);
}

TEST(a_buffer_goes_back_only_to_whoever_lent_it)
{
    tarn_workspace *workspace = REUSING();
    tarn_pool *other = pool_on(workspace, false);
    begin(workspace, false);
    char *pooled = get(pool, floats);
    char *plain = alloc(workspace, 24);
    assert_int_equal(tarn_pool_reclaim(other, pooled), TARN_ERROR_NOT_LENT);
    assert_int_equal(tarn_workspace_free(workspace, pooled), TARN_ERROR_NOT_LENT);
    assert_int_equal(tarn_pool_reclaim(pool, plain), TARN_ERROR_NOT_LENT);
    assert_int_equal(tarn_pool_reclaim(pool, pooled + 1), TARN_ERROR_NOT_LENT);
    assert_figures("1,0,1,1,1,0,0");
    END(pooled);
    assert_int_equal(tarn_workspace_destroy(workspace), TARN_ERROR_BUSY);
    assert_ok(tarn_pool_destroy(other));
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_workspace_takes_back_idle_buffers_beyond_the_reserves)
{
    tarn_workspace *workspace = REUSING();
    begin(workspace, false);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    char *reserved = get(pool, floats);
    char *surplus = get(pool, floats);
    reclaim(surplus);
    reclaim(reserved);
    assert_figures("1,2,2,1,2,2,0");
    assert_ptr_equal(alloc(workspace, 10), surplus);
    assert_figures("1,1,2,1,2,2,1");
    assert_ptr_equal(get(pool, floats), reserved);
    END(reserved);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_pool_on_a_workspace_forgets_unused_types)
{
    tarn_workspace *workspace = REUSING();
    begin(workspace, false);
    reclaim(get(pool, floats));
    reclaim(get(pool, quantised));
    reclaim(get(pool, floats));
    assert_figures("3,1,3,3,3,3,2");
    END(NULL);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(clearing_one_pool_leaves_the_reserves_of_another)
{
    tarn_workspace *workspace = REUSING();
    tarn_pool *other = pool_on(workspace, false);
    begin(workspace, true);
    assert_ok(tarn_pool_reserve(pool, floats, 1));
    assert_ok(tarn_pool_reserve(other, floats, 1));
    assert_ok(tarn_pool_destroy(other));
    reclaim(get(pool, floats));
    tarn_workspace_release(workspace);
    assert_figures("1,1,1,0,1,1,0");
    END(NULL);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_reserve_that_does_not_fit_creates_nothing)
{
    tarn_workspace *workspace = REUSING(.limit = 256, .overflow = TARN_OVERFLOW_REFUSE);
    begin(workspace, false);
    assert_int_equal(tarn_pool_reserve(pool, floats, 5), TARN_ERROR_EXHAUSTED);
    assert_figures("0,0,0,0,0,0,0");
    assert_figure(workspace, OFFSET, 0);
    assert_ok(tarn_pool_reserve(pool, floats, 4));
    END(NULL);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_pool_cannot_draw_on_a_scoped_workspace)
{
    tarn_pool_options options = TARN_POOL_OPTIONS_INIT;
    options.workspace = SCOPED();
    assert_int_equal(tarn_pool_create(&options, &pool), TARN_ERROR_INVALID);
    assert_ok(tarn_workspace_destroy(options.workspace));
}

TEST(creating_a_pool_survives_a_failure_at_each_step)
{
    for (long calls = 0;; calls++) {
        fault_after(calls);
        tarn_status status = tarn_pool_create(NULL, &pool);
        assert_int_equal(status, fault_struck() ? TARN_ERROR_NO_MEMORY : TARN_OK);
        if (status == TARN_OK)
            break;
        assert_int_equal(meta_in_use(), 0);
    }
    assert_ok(tarn_pool_destroy(pool));
}
