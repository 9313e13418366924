/* DLPack against a producer of our own. tests/dlpack.bats has the real ones. */
#include "tensor/dlpack_abi.h"
#include "tensor/tensors.h"

static _Alignas(16) float floats[] = {0, 1, 2, 3, 4, 5};
static int64_t shape[TARN_MAX_RANK + 1];
static int deletions;

static void count_deletion(struct DLManagedTensorVersioned *managed)
{
    (void)managed;
    deletions++;
}

static struct DLManagedTensorVersioned produce(void)
{
    deletions = 0;
    shape[0] = 2;
    shape[1] = 3;
    return (struct DLManagedTensorVersioned){
        .version = {1, 0},
        .deleter = count_deletion,
        .dl_tensor = {floats, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0},
    };
}

static tarn_tensor *imported(struct DLManagedTensorVersioned *managed)
{
    tarn_tensor *tensor = NULL;
    assert_ok(tarn_dlpack_import(managed, &tensor));
    return tensor;
}

static struct DLManagedTensorVersioned *exported(const tarn_tensor *tensor)
{
    struct DLManagedTensorVersioned *managed = NULL;
    assert_ok(tarn_dlpack_export(tensor, &managed));
    return managed;
}

TEST(an_imported_tensor_is_deleted_once_by_its_last_user)
{
    struct DLManagedTensorVersioned managed = produce();
    tarn_tensor *tensor = imported(&managed);
    assert_ptr_equal(tarn_tensor_data(tensor), floats);
    assert_strides(tensor, 3, 1);
    tarn_tensor *view = NULL;
    assert_ok(tarn_tensor_view(tensor, 2, DIMS(0, 1), DIMS(2, 1), &view));
    struct DLManagedTensor *passed = NULL;
    assert_ok(tarn_dlpack_export_unversioned(view, &passed));
    DESTROY(tensor, view);
    assert_ptr_equal(passed->dl_tensor.data, floats + 1);
    assert_int_equal(passed->dl_tensor.byte_offset, 0);

    assert_ok(tarn_dlpack_import_unversioned(passed, &tensor));
    assert_values(tensor, float, 1, 4);
    assert_int_equal(deletions, 0);
    DESTROY(tensor);
    assert_int_equal(deletions, 1);
}

TEST(an_import_takes_a_byte_offset_any_strides_and_no_deleter)
{
    struct DLManagedTensorVersioned managed = produce();
    managed.deleter = NULL;
    managed.dl_tensor.byte_offset = 2 * sizeof(float);
    managed.dl_tensor.strides = (int64_t[]){0, -1};
    tarn_tensor *tensor = imported(&managed);
    assert_values(tensor, float, 2, 1, 0, 2, 1, 0);
    DESTROY(tensor);
}

TEST(every_kind_but_the_quantised_ones_passes_through_dlpack)
{
    for (tarn_kind kind = 0; tarn_kind_size(kind) != 0; kind++) {
        tarn_tensor *tensor = allocated(tensor_of(type_with(kind, SHAPE(2)), NULL));
        struct DLManagedTensorVersioned *managed = NULL;
        if (tarn_kind_name(kind)[0] == 'q') {
            assert_status(tarn_dlpack_export(tensor, &managed), UNSUPPORTED);
        } else {
            tarn_tensor *back = imported(exported(tensor));
            assert_int_equal(tarn_type_kind(tarn_tensor_type(back)),
                             kind == TARN_KIND_BYTES ? TARN_KIND_U8 : kind);
            DESTROY(back);
        }
        DESTROY(tensor);
    }
}

TEST(no_dims_in_dlpack_is_a_scalar_and_an_empty_tensor_needs_no_storage)
{
    struct DLManagedTensorVersioned managed = produce();
    managed.dl_tensor.ndim = 0;
    managed.dl_tensor.shape = NULL;
    tarn_tensor *scalar = imported(&managed);
    assert_values(scalar, float, 0);

    tarn_tensor *none = tensor_of(type_with(TARN_KIND_F32, 0, NULL), NULL);
    tarn_tensor *empty = imported(exported(none));
    assert_dims(empty, 0);
    tarn_tensor *bare = TENSOR(F32, 1);
    struct DLManagedTensorVersioned *refused = NULL;
    assert_status(tarn_dlpack_export(bare, &refused), NO_STORAGE);
    DESTROY(scalar, none, empty, bare);
}

TEST(a_read_only_import_stays_read_only)
{
    struct DLManagedTensorVersioned managed = produce();
    managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    tarn_tensor *tensor = imported(&managed);
    void *buffer;
    struct DLManagedTensor *unversioned = NULL;
    assert_status(tarn_tensor_map(tensor, TARN_KIND_F32, TARN_ACCESS_WRITE, &buffer), READ_ONLY);
    assert_status(tarn_tensor_set(tensor, (float[6]){0}, 6), READ_ONLY);
    assert_status(tarn_dlpack_export_unversioned(tensor, &unversioned), READ_ONLY);
    struct DLManagedTensorVersioned *passed = exported(tensor);
    assert_int_equal(passed->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    passed->deleter(passed);
    tarn_tensor *clone = NULL;
    assert_ok(tarn_tensor_clone(tensor, &clone));
    assert_non_null(mapped_once(clone));
    DESTROY(tensor, clone);
}

#define assert_import_refused(change, status)                         \
    do {                                                              \
        struct DLManagedTensorVersioned managed = produce();          \
        tarn_tensor *tensor = NULL;                                   \
        (change);                                                     \
        assert_status(tarn_dlpack_import(&managed, &tensor), status); \
        assert_true(tensor == NULL && deletions == 0);                \
    } while (0)

TEST(a_refused_import_stays_the_caller_s)
{
    assert_import_refused(managed.version.major = 2, UNSUPPORTED);
    assert_import_refused(managed.dl_tensor.device.device_type = kDLCUDA, UNSUPPORTED);
    assert_import_refused(managed.dl_tensor.dtype.lanes = 4, UNSUPPORTED);
    assert_import_refused(managed.dl_tensor.dtype.bits = 24, UNSUPPORTED);
    assert_import_refused(managed.dl_tensor.ndim = TARN_MAX_RANK + 1, UNSUPPORTED);
    assert_import_refused(managed.dl_tensor.ndim = -1, INVALID);
    assert_import_refused(managed.dl_tensor.shape = NULL, INVALID);
    assert_import_refused(managed.dl_tensor.data = NULL, INVALID);
    assert_import_refused(shape[0] = -2, INVALID);
    assert_import_refused(shape[0] = INT64_MAX, OVERFLOW);
    assert_import_refused(managed.dl_tensor.byte_offset = UINT64_MAX, OVERFLOW);
    assert_import_refused(managed.dl_tensor.byte_offset = 2, MISALIGNED);
    assert_import_refused(fault_after(0), NO_MEMORY);
    assert_import_refused(fault_after(1), NO_MEMORY);
}
