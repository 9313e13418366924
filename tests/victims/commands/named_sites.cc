// Gets buffers of distinct sizes through wrappers, templates, a lambda and an inlined call.
#include <cstdlib>
#include <vector>

#define NOINLINE __attribute__((noinline))

static void *volatile kept;

extern "C" NOINLINE void *xmalloc(size_t size)
{
    return kept = malloc(size);
}

extern "C" NOINLINE void allocate_weights()
{
    kept = xmalloc(100000);
}

namespace net
{
template <typename Element> struct Layer {
    std::vector<Element> values;

    NOINLINE void grow(size_t count)
    {
        values.resize(count);
        kept = values.data();
    }
};

inline __attribute__((always_inline)) void inlined_scratch()
{
    kept = malloc(300000); // the inlined line
}

NOINLINE void forward()
{
    inlined_scratch(); // the calling line
    free(kept);
}
} // namespace net

int main()
{
    allocate_weights();
    net::Layer<float> layer;
    layer.grow(50000);
    net::forward();
    []() NOINLINE { kept = malloc(400000); }();
}
