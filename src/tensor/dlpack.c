/* Tensors to and from DLPack. */
#include "tensor/dlpack_abi.h"
#include "tensor/tensor.h"

/* The first match wins, so that unsigned bytes come in as u8. */
static const struct {
    tarn_kind kind;
    uint8_t code;
} CODES[] = {
    {TARN_KIND_F64, kDLFloat},
    {TARN_KIND_F32, kDLFloat},
    {TARN_KIND_F16, kDLFloat},
    {TARN_KIND_BF16, kDLBfloat},
    {TARN_KIND_I64, kDLInt},
    {TARN_KIND_I32, kDLInt},
    {TARN_KIND_I16, kDLInt},
    {TARN_KIND_I8, kDLInt},
    {TARN_KIND_U64, kDLUInt},
    {TARN_KIND_U32, kDLUInt},
    {TARN_KIND_U16, kDLUInt},
    {TARN_KIND_U8, kDLUInt},
    {TARN_KIND_BYTES, kDLUInt},
    {TARN_KIND_BOOL, DL_BOOL},
    {TARN_KIND_C64, kDLComplex},
    {TARN_KIND_C128, kDLComplex},
    {TARN_KIND_F8E4M3, DL_FLOAT8_E4M3FN},
    {TARN_KIND_F8E5M2, DL_FLOAT8_E5M2},
};

static bool dtype_of(tarn_kind kind, DLDataType *dtype)
{
    for (size_t index = 0; index < COUNT_OF(CODES); index++) {
        if (CODES[index].kind == kind) {
            *dtype = (DLDataType){CODES[index].code, (uint8_t)(8 * tarn_kind_size(kind)), 1};
            return true;
        }
    }
    return false;
}

static bool kind_of(DLDataType dtype, tarn_kind *kind)
{
    for (size_t index = 0; index < COUNT_OF(CODES); index++) {
        *kind = CODES[index].kind;
        if (CODES[index].code == dtype.code && 8 * tarn_kind_size(*kind) == dtype.bits)
            return dtype.lanes == 1;
    }
    return false;
}

/* An export, behind whichever struct the receiver sees. */
struct export
{
    union {
        struct DLManagedTensorVersioned versioned;
        struct DLManagedTensor unversioned;
    };
    struct storage *storage; /* locked; NULL for a tensor of no elements */
    int64_t dims[TARN_MAX_RANK];
    int64_t strides[TARN_MAX_RANK];
};

static void end_export(struct export *export)
{
    if (export->storage != NULL)
        storage_unlock(export->storage);
    storage_unref(export->storage);
    meta_free(export, sizeof *export);
}

static void delete_versioned(struct DLManagedTensorVersioned *managed)
{
    end_export(managed->manager_ctx);
}

static void delete_unversioned(struct DLManagedTensor *managed)
{
    end_export(managed->manager_ctx);
}

static tarn_status begin_export(const tarn_tensor *tensor, tarn_access access,
                                struct export **result, DLTensor *described)
{
    const tarn_type *type = &tensor->shape.type;
    *described = (DLTensor){.device = {kDLCPU, 0}, .ndim = (int)type->rank};
    if (!dtype_of(type->kind, &described->dtype))
        return TARN_ERROR_UNSUPPORTED;
    struct export *export = meta_alloc(sizeof *export);
    if (export == NULL)
        return TARN_ERROR_NO_MEMORY;

    if (type->size != 0) {
        char *buffer;
        tarn_status status = storage_lock(tensor->storage, access, &buffer);
        if (status != TARN_OK) {
            end_export(export);
            return status;
        }
        export->storage = storage_ref(tensor->storage);
        /* Some consumers ignore byte_offset, and others refuse any but 0. */
        described->data = buffer + shape_locate(&tensor->shape, 0);
    } else if (type->rank == 0) {
        described->ndim = 1; /* dims [0], as DLPack takes no dims for a scalar */
    }
    described->shape = memcpy(export->dims, type->dims, type->rank * sizeof(int64_t));
    described->strides = memcpy(export->strides, type->strides, type->rank * sizeof(int64_t));
    *result = export;
    return TARN_OK;
}

tarn_status tarn_dlpack_export(const tarn_tensor *tensor, struct DLManagedTensorVersioned **managed)
{
    if (tensor == NULL || managed == NULL)
        return TARN_ERROR_INVALID;
    bool read_only = tensor->storage != NULL && tensor->storage->memory.read_only;
    struct export *export;
    DLTensor described;
    tarn_status status =
        begin_export(tensor, read_only ? TARN_ACCESS_READ : TARN_ACCESS_WRITE, &export, &described);
    if (status != TARN_OK)
        return status;
    export->versioned = (struct DLManagedTensorVersioned){
        .version = {DL_MAJOR, DL_MINOR},
        .manager_ctx = export,
        .deleter = delete_versioned,
        .flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
        .dl_tensor = described,
    };
    *managed = &export->versioned;
    return TARN_OK;
}

tarn_status tarn_dlpack_export_unversioned(const tarn_tensor *tensor,
                                           struct DLManagedTensor **managed)
{
    if (tensor == NULL || managed == NULL)
        return TARN_ERROR_INVALID;
    struct export *export;
    DLTensor described;
    tarn_status status = begin_export(tensor, TARN_ACCESS_WRITE, &export, &described);
    if (status != TARN_OK)
        return status;
    export->unversioned = (struct DLManagedTensor){described, export, delete_unversioned};
    *managed = &export->unversioned;
    return TARN_OK;
}

static tarn_status type_of(const DLTensor *described, tarn_type *type)
{
    /* Memory that is pinned for a device is still the host's. */
    DLDeviceType device = described->device.device_type;
    tarn_kind kind;
    if ((device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) ||
        !kind_of(described->dtype, &kind) || described->ndim > TARN_MAX_RANK)
        return TARN_ERROR_UNSUPPORTED;
    tarn_status status = type_init(type, kind, (size_t)described->ndim, described->shape);
    if (status != TARN_OK)
        return status;
    if (described->ndim == 0)
        type->size = tarn_kind_size(kind);
    return described->strides != NULL ? tarn_type_set_strides(type, described->strides) : TARN_OK;
}

/* `memory` names the owner, and gets its address here. */
static tarn_status take_over(const DLTensor *described, struct memory memory, tarn_tensor **tensor)
{
    tarn_type type = {0};
    tarn_status status = type_of(described, &type);
    if (status != TARN_OK)
        return status;
    if (type.size != 0) {
        uintptr_t first, lowest, end;
        if (described->data == NULL)
            return TARN_ERROR_INVALID;
        if (__builtin_add_overflow((uintptr_t)described->data, described->byte_offset, &first) ||
            __builtin_sub_overflow(first, tarn_type_origin(&type), &lowest) ||
            __builtin_add_overflow(lowest, type.size, &end))
            return TARN_ERROR_OVERFLOW;
        size_t parts = described->dtype.code == kDLComplex ? 2 : 1;
        memory.data = (char *)lowest;
        if (!is_aligned(memory.data, tarn_kind_size(type.kind) / parts))
            return TARN_ERROR_MISALIGNED;
    }
    return tensor_wrap(&type, &memory, tensor);
}

static tarn_freed return_versioned(void *context, void *handle)
{
    (void)context;
    struct DLManagedTensorVersioned *managed = handle;
    if (managed->deleter != NULL)
        managed->deleter(managed);
    return TARN_FREED_RELEASED;
}

static tarn_freed return_unversioned(void *context, void *handle)
{
    (void)context;
    struct DLManagedTensor *managed = handle;
    if (managed->deleter != NULL)
        managed->deleter(managed);
    return TARN_FREED_RELEASED;
}

tarn_status tarn_dlpack_import(struct DLManagedTensorVersioned *managed, tarn_tensor **tensor)
{
    if (managed == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    if (managed->version.major != DL_MAJOR)
        return TARN_ERROR_UNSUPPORTED;
    struct memory memory = {.handle = managed,
                            .owner.deallocate = return_versioned,
                            .read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0};
    return take_over(&managed->dl_tensor, memory, tensor);
}

tarn_status tarn_dlpack_import_unversioned(struct DLManagedTensor *managed, tarn_tensor **tensor)
{
    if (managed == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    struct memory memory = {.handle = managed, .owner.deallocate = return_unversioned};
    return take_over(&managed->dl_tensor, memory, tensor);
}
