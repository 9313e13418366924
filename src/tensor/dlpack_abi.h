/* The installed dlpack.h, and what DLPack 1.x has added where that header is older. The library
 * thus offers the same calls on every system, and NumPy needs them: it takes an unversioned tensor
 * for read-only, and will not pass that on. Within a major version these never change. */
#pragma once

#include <dlpack/dlpack.h>

#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL

struct DLManagedTensorVersioned {
    struct {
        uint32_t major;
        uint32_t minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#elif DLPACK_MAJOR_VERSION != 1
#error "tarn knows DLPack up to major version 1"
#endif

/* The version that has every code below. */
#define DL_MAJOR 1
#define DL_MINOR 1

/* Enumerators, which the preprocessor cannot ask for. */
#define DL_BOOL 6
#define DL_FLOAT8_E4M3FN 10
#define DL_FLOAT8_E5M2 12
