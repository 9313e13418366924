// Uses every form of operator new and delete in the family named: scalar, array, aligned or
// aligned-array. Three of its buffers are big.
#include "victim.h"
#include <new>

using std::nothrow;

// `Align` is empty, or one std::align_val_t.
template <typename... Align> static void scalar(size_t size, size_t alignment, Align... align)
{
    void *buffers[] = {operator new(size, align...), operator new(size, align...),
                                                     operator new(size, align..., nothrow)};
    for (void *buffer : buffers)
        CHECK(aligned(fill(buffer, size, 1), alignment));
    operator delete(buffers[0], align...);
    operator delete(buffers[1], size, align...);
    operator delete(buffers[2], align..., nothrow);
    operator delete(nullptr, size, align...);
}

template <typename... Align> static void array(size_t size, size_t alignment, Align... align)
{
    void *buffers[] = {operator new[](size, align..., nothrow), operator new[](size, align...),
                                                                operator new[](size, align...)};
    for (void *buffer : buffers)
        CHECK(aligned(fill(buffer, size, 2), alignment));
    operator delete[](buffers[0], align..., nothrow);
    operator delete[](buffers[1], size, align...);
    operator delete[](buffers[2], align...);
    operator delete[](nullptr, align...);
}

int main(int, char **argv)
{
    const size_t sizes[] = {0, SMALL, 300000}, wide = 16 * KiB;
    for (size_t size : sizes) {
        if (is(argv[1], "scalar"))
            scalar(size, 16);
        else if (is(argv[1], "array"))
            array(size, 16);
        else if (is(argv[1], "aligned"))
            scalar(size, wide, std::align_val_t(wide));
        else if (is(argv[1], "aligned-array"))
            array(size, wide, std::align_val_t(wide));
        else
            CHECK(!"a known family");
    }
}
