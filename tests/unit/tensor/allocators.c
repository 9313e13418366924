/* Which callbacks of an allocator run, and when. */
#include <stdio.h>

#include "tensor/dlpack_abi.h"
#include "tensor/tensors.h"

#define HANDLE ((void *)1)

static struct mock {
    char calls[256];
    float floats[8];
    uint8_t bytes[8];
    void *locks_to;
    bool refuses;
    tarn_freed answer;
} mock;

static void note(void *context, const char *call)
{
    assert_ptr_equal(context, &mock);
    size_t length = strlen(mock.calls);
    snprintf(mock.calls + length, sizeof mock.calls - length, "%s%s", length ? " " : "", call);
}

static void *mock_allocate(void *context, size_t size)
{
    char call[32];
    snprintf(call, sizeof call, "alloc(%zu)", size);
    note(context, call);
    return mock.refuses ? NULL : HANDLE;
}

static tarn_freed mock_deallocate(void *context, void *handle)
{
    assert_ptr_equal(handle, HANDLE);
    note(context, "free");
    return mock.answer;
}

static void *mock_lock(void *context, void *handle, tarn_access access)
{
    assert_ptr_equal(handle, HANDLE);
    note(context, access == TARN_ACCESS_READ ? "lock(read)" : "lock(write)");
    return mock.locks_to;
}

static void mock_unlock(void *context, void *handle)
{
    assert_ptr_equal(handle, HANDLE);
    note(context, "unlock");
}

static const tarn_allocator MOCK = {sizeof MOCK,     &mock,     mock_allocate,
                                    mock_deallocate, mock_lock, mock_unlock};

static tarn_tensor *mocked(tarn_kind kind)
{
    mock = (struct mock){.floats = {5, 6, 7}, .bytes = {5, 6, 7}};
    mock.locks_to = kind == TARN_KIND_F32 ? (void *)mock.floats : mock.bytes;
    return tensor_of(type_with(kind, SHAPE(3, 2, 1)),
                     TENSOR_OPTIONS(.allocator = &MOCK, .element = kind));
}

#define assert_calls(tensor, expected)             \
    do {                                           \
        tarn_tensor_destroy(tensor);               \
        assert_string_equal(mock.calls, expected); \
    } while (0)

static tarn_tensor *read_third_float(tarn_kind element, tarn_access access)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    void *buffer;
    assert_null(tarn_tensor_data(tensor));
    assert_ok(tarn_tensor_map(tensor, element, access, &buffer));
    assert_true(((float *)buffer)[2] == 7 && *float_at(tensor, 2) == 7);
    tarn_tensor_unmap(tensor);
    assert_null(tarn_tensor_data(tensor));
    return tensor;
}

TEST(an_allocator_is_asked_once_and_freed_once)
{
    assert_calls(allocated(mocked(TARN_KIND_F32)), "alloc(24) free");
}

TEST(allocating_again_frees_the_handle_first)
{
    assert_calls(allocated(allocated(mocked(TARN_KIND_F32))), "alloc(24) free alloc(24) free");
}

TEST(a_refused_lock_is_not_unlocked)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    mock.locks_to = NULL;
    assert_null(mapped_once(tensor));
    assert_calls(tensor, "alloc(24) lock(write) free");
}

TEST(a_map_for_writing_locks_once)
{
    assert_calls(read_third_float(TARN_KIND_F32, TARN_ACCESS_WRITE),
                 "alloc(24) lock(write) unlock free");
}

TEST(a_map_for_reading_locks_for_reading)
{
    assert_calls(read_third_float(TARN_KIND_F32, TARN_ACCESS_READ),
                 "alloc(24) lock(read) unlock free");
}

TEST(an_untyped_map_locks_as_a_typed_one_does)
{
    assert_calls(read_third_float(TARN_KIND_BYTES, TARN_ACCESS_WRITE),
                 "alloc(24) lock(write) unlock free");
}

TEST(a_move_hands_the_handle_over_without_a_callback)
{
    tarn_tensor *source = allocated(mocked(TARN_KIND_U8));
    tarn_tensor *target = NULL;
    assert_ok(tarn_tensor_move(source, &target));
    assert_string_equal(mock.calls, "alloc(6)");
    assert_true(tarn_tensor_resizable(source));
    assert_int_equal(*(uint8_t *)mapped_once(target), 5);
    DESTROY(source);
    assert_calls(target, "alloc(6) lock(write) unlock free");
}

TEST(a_move_without_storage_hands_over_the_type_and_the_allocator)
{
    tarn_tensor *source = mocked(TARN_KIND_U8);
    tarn_tensor *target = NULL;
    assert_ok(tarn_tensor_move(source, &target));
    assert_int_equal(count_of(target), 6);
    assert_dims(target, 3, 2, 1);
    assert_calls(source, "");
    assert_calls(allocated(target), "alloc(6) free");
}

TEST(without_a_handle_maps_and_release_call_nothing)
{
    tarn_tensor *tensor = mocked(TARN_KIND_U8);
    for (tarn_access access = TARN_ACCESS_READ; access <= TARN_ACCESS_WRITE; access++) {
        void *buffer = &mock;
        assert_status(tarn_tensor_map(tensor, TARN_KIND_U8, access, &buffer), NO_STORAGE);
        assert_null(buffer);
        tarn_tensor_unmap(tensor);
    }
    assert_null(mapped_once(tensor));
    assert_ok(tarn_tensor_release(tensor));
    assert_calls(tensor, "");
}

TEST(a_resize_allocates_again_if_the_allocator_kept_the_memory)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    mock.answer = TARN_FREED_KEPT;
    assert_ok(tarn_tensor_resize(tensor, SHAPE(4, 2, 1)));
    assert_calls(tensor, "alloc(24) free alloc(32) free");
}

TEST(a_resize_without_a_handle_calls_nothing)
{
    tarn_tensor *tensor = mocked(TARN_KIND_F32);
    mock.answer = TARN_FREED_KEPT;
    assert_ok(tarn_tensor_resize(tensor, SHAPE(4, 2, 1)));
    assert_int_equal(count_of(tensor), 8);
    assert_calls(tensor, "");
}

TEST(a_resize_gives_up_released_storage_and_sets_a_new_count)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    assert_ok(tarn_tensor_resize(tensor, SHAPE(4, 2, 1)));
    assert_null(mapped_once(tensor));
    assert_status(tarn_tensor_set(tensor, (float[]){1, 2, 3}, 3), INVALID);
    assert_calls(tensor, "alloc(24) free");
}

TEST(a_mapped_tensor_keeps_its_storage_and_is_unlocked_when_destroyed)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    tarn_tensor *moved = NULL;
    void *buffer;
    assert_status(tarn_tensor_map(tensor, TARN_KIND_I32, TARN_ACCESS_READ, &buffer), INVALID);
    assert_ok(tarn_tensor_map(tensor, TARN_KIND_F32, TARN_ACCESS_READ, &buffer));
    assert_status(tarn_tensor_map(tensor, TARN_KIND_F32, TARN_ACCESS_READ, &buffer), BUSY);
    assert_status(tarn_tensor_allocate(tensor), BUSY);
    assert_status(tarn_tensor_import(tensor, mock.floats, 24), BUSY);
    assert_status(tarn_tensor_release(tensor), BUSY);
    assert_status(tarn_tensor_resize(tensor, SHAPE(1)), BUSY);
    assert_status(tarn_tensor_move(tensor, &moved), BUSY);
    assert_calls(tensor, "alloc(24) lock(read) unlock free");
}

TEST(a_set_that_an_allocator_refuses_leaves_no_storage)
{
    static const float values[6] = {0};
    tarn_tensor *tensor = mocked(TARN_KIND_F32);
    mock.refuses = true;
    assert_status(tarn_tensor_set(tensor, values, 6), NO_MEMORY);
    mock.refuses = false;
    mock.locks_to = NULL;
    assert_status(tarn_tensor_set(tensor, values, 6), NO_MEMORY);
    assert_true(tarn_tensor_resizable(tensor));
    assert_calls(tensor, "alloc(24) alloc(24) lock(write) free");
}

TEST(a_clone_reads_through_the_allocator_and_lives_on_the_heap)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    tarn_tensor *clone = NULL;
    assert_ok(tarn_tensor_clone(tensor, &clone));
    assert_values(clone, float, 5, 6, 7, 0, 0, 0);
    DESTROY(allocated(clone));
    assert_calls(tensor, "alloc(24) lock(read) unlock free");
}

TEST(an_export_keeps_a_handle_locked_until_its_deleter_runs)
{
    tarn_tensor *tensor = allocated(mocked(TARN_KIND_F32));
    struct DLManagedTensorVersioned *managed = NULL;
    assert_ok(tarn_dlpack_export(tensor, &managed));
    assert_ptr_equal(managed->dl_tensor.data, mock.floats);
    assert_calls(tensor, "alloc(24) lock(write)");
    managed->deleter(managed);
    assert_calls(NULL, "alloc(24) lock(write) unlock free");
}

TEST(a_tensor_needs_one_source_and_an_allocator_all_its_callbacks)
{
    tarn_type *type = TYPE(U8, 1);
    tarn_tensor *tensor = NULL;
    tarn_allocator partial = MOCK;
    partial.unlock = NULL;
    assert_status(tarn_tensor_create(type, TENSOR_OPTIONS(.allocator = &partial), &tensor),
                  INVALID);
    assert_status(
        tarn_tensor_create(type, TENSOR_OPTIONS(.allocator = &MOCK, .heap = true), &tensor),
        INVALID);
    assert_status(tarn_tensor_create(type, &(tarn_tensor_options){0}, &tensor), INVALID);
    assert_null(tensor);
    tarn_type_destroy(type);
}
