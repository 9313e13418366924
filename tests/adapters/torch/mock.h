/* Just enough of PyTorch to have its mangled names. Macros choose a build:
 *   OTHER_PARAMETERS  empty_generic takes one more, and so has another name
 *   SWAPPED_FIELDS    the same names, but an ArrayRef has its length first
 *   PLAIN_RESULT      the same names, but a tensor is returned in a register
 *   OWN_ALLOCATOR     alloc_cpu does not use malloc */
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace c10
{
template <typename T> struct ArrayRef {
#ifdef SWAPPED_FIELDS
    size_t length;
    const T *data;
#else
    const T *data;
    size_t length;
#endif
};
struct Allocator;
struct DispatchKeySet {
    uint64_t keys;
};
enum class ScalarType : int8_t {
    Float = 6
};
enum class MemoryFormat : int8_t {
    Contiguous,
    Refused
};
void *alloc_cpu(size_t size);
void free_cpu(void *data);
} // namespace c10

struct Tensor {
    long *data; /* the first element tells which copy of the library made it */
#ifndef PLAIN_RESULT
    ~Tensor()
    {
    }
#endif
};

#ifdef OTHER_PARAMETERS
#define LAST_PARAMETER , bool = false
#else
#define LAST_PARAMETER
#endif

namespace at::detail
{
Tensor empty_generic(c10::ArrayRef<long> dims, c10::Allocator *, c10::DispatchKeySet,
                     c10::ScalarType, std::optional<c10::MemoryFormat> LAST_PARAMETER);
Tensor empty_strided_generic(c10::ArrayRef<long> dims, c10::ArrayRef<long> strides,
                             c10::Allocator *, c10::DispatchKeySet, c10::ScalarType);
} // namespace at::detail

void destroy(Tensor &tensor);
