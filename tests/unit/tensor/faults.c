/* Every tensor call with a failed allocation at each of its steps, and with null arguments. */
#include <errno.h>
#include <malloc.h>

#include "tensor/dlpack_abi.h"
#include "tensor/tensors.h"

/* The linker sends the library's calls of posix_memalign here. */
int __wrap_posix_memalign(void **data, size_t alignment, size_t size);
int __wrap_posix_memalign(void **data, size_t alignment, size_t size)
{
    *data = fault_strikes() ? NULL : memalign(alignment, size);
    return *data != NULL ? 0 : ENOMEM;
}

static bool refused(tarn_status status, long calls)
{
    bool struck = fault_struck();
    fault_after(FAULT_NEVER);
    assert_int_equal(status, struck ? TARN_ERROR_NO_MEMORY : TARN_OK);
    assert_true(struck || calls != 0);
    return struck;
}

/* Runs the statement after it once for each allocation of the call that is made to fail. */
#define EACH_FAILURE(call) for (long calls = 0; fault_after(calls), refused(call, calls); calls++)

#define assert_creates(call, result) EACH_FAILURE(call) assert_null(result)

TEST(a_tensor_that_finds_no_memory_is_not_created)
{
    float values[] = {1, 2, 3};
    tarn_type *type = TYPE(F32, 1, 1, 1, 3);
    tarn_tensor *made[7] = {NULL};
    assert_creates(tarn_tensor_create(type, NULL, &made[0]), made[0]);
    assert_creates(tarn_tensor_from_values(TARN_KIND_F32, values, 3, &made[1]), made[1]);
    assert_creates(tarn_tensor_from_memory(type, values, 0, &made[2]), made[2]);
    assert_creates(tarn_tensor_clone(made[2], &made[3]), made[3]);
    assert_creates(tarn_tensor_region(made[3], 0, 1, 0, 2, 1, &made[4]), made[4]);
    EACH_FAILURE(tarn_tensor_move(made[4], &made[5]))
    {
        assert_null(made[5]);
        assert_values(made[4], float, 2, 3);
    }
    assert_values(made[5], float, 2, 3);

    struct DLManagedTensorVersioned *managed = NULL;
    struct DLManagedTensor *unversioned = NULL;
    assert_creates(tarn_dlpack_export(made[5], &managed), managed);
    assert_creates(tarn_dlpack_export_unversioned(made[5], &unversioned), unversioned);
    managed->deleter(managed);
    assert_creates(tarn_dlpack_import_unversioned(unversioned, &made[6]), made[6]);
    for (size_t index = 0; index < COUNT_OF(made); index++)
        DESTROY(made[index]);
    tarn_type_destroy(type);
}

/* A fresh tensor for each step, so that no step is hidden by what an earlier try prepared. */
static void fail_each_step_of_storage(const tarn_tensor_options *options)
{
    for (long calls = 0;; calls++) {
        tarn_tensor *tensor = tensor_of(type_with(TARN_KIND_U8, 0, NULL), options);
        fault_after(calls);
        bool failed = refused(tarn_tensor_set(tensor, "abc", 3), calls);
        assert_int_equal(tarn_tensor_resizable(tensor), failed);
        assert_int_equal(count_of(tensor), failed ? 0 : 3);
        DESTROY(tensor);
        if (!failed)
            return;
    }
}

TEST(a_set_that_finds_no_memory_in_any_source_changes_nothing)
{
    tarn_pool *pool = pool_on(NULL, false);
    tarn_workspace *scoped = SCOPED();
    tarn_workspace *reusing = REUSING(.overflow = TARN_OVERFLOW_REFUSE);
    fail_each_step_of_storage(NULL);
    fail_each_step_of_storage(TENSOR_OPTIONS(.pool = pool));
    fail_each_step_of_storage(TENSOR_OPTIONS(.workspace = scoped));
    fail_each_step_of_storage(TENSOR_OPTIONS(.workspace = reusing));
    assert_ok(tarn_pool_destroy(pool));
    assert_ok(tarn_workspace_destroy(scoped));
    assert_ok(tarn_workspace_destroy(reusing));
}

static tarn_tensor *view_of(const tarn_tensor *tensor)
{
    tarn_tensor *view = NULL;
    assert_ok(tarn_tensor_view(tensor, 1, DIMS(0), DIMS(1), &view));
    return view;
}

TEST(storage_that_cannot_be_replaced_stays)
{
    char memory[] = "xyz";
    tarn_tensor *tensor = TENSOR(U8, 3);
    assert_ok(tarn_tensor_set(tensor, "abc", 3));
    EACH_FAILURE(tarn_tensor_allocate(tensor))
    assert_values(tensor, char, 'a', 'b', 'c');

    tarn_tensor *view = view_of(tensor);
    EACH_FAILURE(tarn_tensor_import(tensor, memory, 3))
    assert_ptr_equal(tarn_tensor_data(tensor), tarn_tensor_data(view));
    DESTROY(tensor, view);

    tensor = tensor_over(TYPE(U8, 3), memory, 0);
    view = view_of(tensor);
    EACH_FAILURE(tarn_tensor_resize(tensor, SHAPE(2)))
    assert_values(tensor, char, 'x', 'y', 'z');
    DESTROY(tensor, view);
}

TEST(a_tensor_that_cannot_be_bound_stays_the_caller_s)
{
    tarn_table *table = NULL;
    assert_creates(tarn_table_create(&table), table);
    for (uint64_t key = 0; key < 1000; key++) {
        tarn_tensor *tensor = TENSOR(U8, 1);
        for (long calls = 0; fault_after(calls), tarn_table_bind(table, key, tensor) != TARN_OK;
             calls++)
            assert_true(fault_struck() && tarn_table_find(table, key) == NULL);
        fault_after(FAULT_NEVER);
        assert_ptr_equal(tarn_table_find(table, key), tensor);
    }
    tarn_table_destroy(table);
}

static tarn_status group_step(int step, tarn_group_plan plan, tarn_group **group,
                              tarn_tensor **pair)
{
    if (step == 0)
        return tarn_group_create(plan, NULL, group);
    if (step <= 2)
        return tarn_group_begin(*group, pair[step - 1]);
    return step <= 4 ? tarn_group_end(*group, pair[step - 3]) : tarn_group_acquire(*group);
}

TEST(a_group_carries_on_after_a_failed_allocation_at_any_step)
{
    for (tarn_group_plan plan = TARN_GROUP_BLOBS; plan <= TARN_GROUP_PACKED; plan++) {
        for (long calls = 0, struck = 1; struck; calls++) {
            tarn_group *group = NULL;
            tarn_tensor *pair[] = {TENSOR(U8, 1), TENSOR(U8, 2)};
            fault_after(calls);
            for (int step = 0; step <= 5; step++) {
                tarn_status status = group_step(step, plan, &group, pair);
                if (status == TARN_OK)
                    continue;
                assert_true(status == TARN_ERROR_NO_MEMORY && fault_struck());
                assert_null(tarn_tensor_data(pair[0]));
                assert_ok(group_step(step, plan, &group, pair));
            }
            struck = fault_struck();
            fault_after(FAULT_NEVER);
            assert_ok(tarn_tensor_set(pair[0], "a", 1));
            assert_ok(tarn_tensor_set(pair[1], "bc", 2));
            assert_values(pair[0], char, 'a');
            DESTROY(pair[0], pair[1]);
            tarn_group_destroy(group);
        }
    }
}

TEST(tensor_calls_take_null_arguments_calmly)
{
    tarn_tensor *tensor = allocated(TENSOR(U8, 1, 1, 1, 1));
    const tarn_type *type = tarn_tensor_type(tensor);
    tarn_tensor *made = NULL;
    void *buffer;
    const tarn_status statuses[] = {
        tarn_tensor_create(NULL, NULL, &made),
        tarn_tensor_create(type, NULL, NULL),
        tarn_tensor_from_values(TARN_KIND_U8, "a", 1, NULL),
        tarn_tensor_from_memory(NULL, &buffer, 1, &made),
        tarn_tensor_from_memory(type, &buffer, 1, NULL),
        tarn_tensor_from_file(NULL, 0, 0, &made),
        tarn_tensor_allocate(NULL),
        tarn_tensor_import(NULL, &buffer, 1),
        tarn_tensor_release(NULL),
        tarn_tensor_move(NULL, &made),
        tarn_tensor_move(tensor, NULL),
        tarn_tensor_set_type(NULL, type),
        tarn_tensor_pad(NULL, NULL, NULL),
        tarn_tensor_resize(NULL, SHAPE(1)),
        tarn_tensor_reshape(NULL, SHAPE(1)),
        tarn_tensor_view(NULL, 0, NULL, NULL, &made),
        tarn_tensor_view(tensor, 4, NULL, NULL, &made),
        tarn_tensor_region(NULL, 0, 0, 0, 1, 1, &made),
        tarn_tensor_region(tensor, 0, 0, 0, 1, 1, NULL),
        tarn_tensor_map(NULL, TARN_KIND_U8, TARN_ACCESS_READ, &buffer),
        tarn_tensor_map(tensor, TARN_KIND_U8, TARN_ACCESS_READ, NULL),
        tarn_tensor_set(NULL, "a", 1),
        tarn_tensor_copy(tensor, NULL),
        tarn_tensor_copy(NULL, tensor),
        tarn_tensor_clone(NULL, &made),
        tarn_tensor_clone(tensor, NULL),
        tarn_table_create(NULL),
        tarn_table_bind(NULL, 0, tensor),
        tarn_group_create(TARN_GROUP_BLOBS, NULL, NULL),
        tarn_group_begin(NULL, tensor),
        tarn_group_end(NULL, NULL),
        tarn_group_acquire(NULL),
        tarn_dlpack_export(tensor, NULL),
        tarn_dlpack_export_unversioned(tensor, NULL),
        tarn_dlpack_import(NULL, &made),
        tarn_dlpack_import_unversioned(NULL, &made),
    };
    for (size_t index = 0; index < COUNT_OF(statuses); index++)
        assert_status(statuses[index], INVALID);
    tarn_tensor_unmap(NULL);
    tarn_table_erase(NULL, 0);
    tarn_table_destroy(NULL);
    tarn_group_release(NULL);
    tarn_group_destroy(NULL);
    assert_null(made);
    DESTROY(tensor);
}
