// Replaces only the basic operators, with a header before each block. The standard makes the array,
// sized and nothrow forms call these, so one that bypasses them miscounts or frees a wrong address.
#include "victim.h"
#include <new>

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

static const size_t header = 64;
static int news, deletes;

NOINLINE void *operator new(size_t size)
{
    news++;
    return fill(malloc(header + size), header, 0x77) + header;
}

NOINLINE void operator delete(void *buffer) noexcept
{
    deletes++;
    check_and_free(static_cast<char *>(buffer) - header, header, 0x77);
}

void *operator new(size_t size, std::align_val_t)
{
    return operator new(size);
}

void operator delete(void *buffer, std::align_val_t) noexcept
{
    operator delete(buffer);
}

template <typename... Align> static void derived_forms(size_t size, Align... align)
{
    news = deletes = 0;
    operator delete(operator new(size, align...), size, align...);
    operator delete(operator new(size, align..., std::nothrow), align..., std::nothrow);
    operator delete[](operator new[](size, align...), align...);
    operator delete[](operator new[](size, align...), size, align...);
    operator delete[](operator new[](size, align..., std::nothrow), align..., std::nothrow);
    CHECK(news == 5 && deletes == 5);
}

int main()
{
    const size_t sizes[] = {SMALL, BIG};
    for (size_t size : sizes) {
        derived_forms(size);
        derived_forms(size, std::align_val_t(16));
    }
}
