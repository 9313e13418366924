/* The mock's library. COPY is the number that it writes into its tensors. */
#include "mock.h"

#include <stdexcept>

#include "victim.h"

#ifndef COPY
#define COPY 0
#endif

void *c10::alloc_cpu(size_t size)
{
#ifdef OWN_ALLOCATOR
    char *block = map(size + PAGE);
    *(size_t *)block = size;
    return block + PAGE;
#else
    return aligned_alloc(64, size);
#endif
}

void c10::free_cpu(void *data)
{
#ifdef OWN_ALLOCATOR
    char *block = (char *)data - PAGE;
    CHECK(munmap(block, *(size_t *)block + PAGE) == 0);
#else
    free(data);
#endif
}

static Tensor make(long elements, c10::DispatchKeySet keys, c10::ScalarType type)
{
    CHECK(keys.keys == 77 && type == c10::ScalarType::Float);
    long *data = (long *)c10::alloc_cpu((size_t)elements * sizeof(float));
    data[0] = COPY;
    return {data};
}

Tensor at::detail::empty_generic(c10::ArrayRef<long> dims, c10::Allocator *,
                                 c10::DispatchKeySet keys, c10::ScalarType type,
                                 std::optional<c10::MemoryFormat> format
#ifdef OTHER_PARAMETERS
                                 ,
                                 bool
#endif
)
{
    if (format == c10::MemoryFormat::Refused)
        throw std::invalid_argument("refused");
    return make(dims.data[0] * dims.data[1], keys, type);
}

Tensor at::detail::empty_strided_generic(c10::ArrayRef<long> dims, c10::ArrayRef<long> strides,
                                         c10::Allocator *, c10::DispatchKeySet keys,
                                         c10::ScalarType type)
{
    return make(dims.data[0] * strides.data[0], keys, type);
}

void destroy(Tensor &tensor)
{
    c10::free_cpu(tensor.data);
}
