// The native contenders of relayout.py. They loop here, so that Python's calls are not timed.
#include <cstring>
#include <memory>

#include <oneapi/dnnl/dnnl.hpp>

extern "C" {
#include "../tests/relayout/plain.h"
}

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace
{

// In the order of NATIVE in relayout.py.
enum class contender {
    tarn,
    memcpy,
    walk,
    onednn
};

struct side {
    layout shape;
    char *data;
    std::unique_ptr<tarn_type, decltype(&tarn_type_destroy)> type;
    dnnl::memory memory;

    side(const layout &given, char *first, size_t element, const dnnl::engine &engine)
        : shape(given), data(first),
          type(layout_type(&given, element == 1 ? TARN_KIND_U8 : TARN_KIND_F32), tarn_type_destroy),
          memory({dnnl::memory::dims(given.dims, given.dims + given.rank),
                  element == 1 ? dnnl::memory::data_type::u8 : dnnl::memory::data_type::f32,
                  dnnl::memory::dims(given.strides, given.strides + given.rank)},
                 engine, first)
    {
    }
};

} // namespace

// tarn and oneDNN both prepare outside the timing.
struct race {
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream{engine};
    size_t element;
    side to;
    side from;
    dnnl::reorder reorder{from.memory, to.memory};
    tarn_relayout *relayout = nullptr;

    race(const layout &to_shape, char *to_data, const layout &from_shape, char *from_data,
         size_t element_size)
        : element(element_size), to(to_shape, to_data, element, engine),
          from(from_shape, from_data, element, engine)
    {
    }
};

// Elements are u8 or f32. Returns null if tarn or oneDNN refuses.
EXPORT race *race_create(const layout *to_shape, char *to, const layout *from_shape, char *from,
                         size_t element, tarn_relayout_kernels kernels)
{
    try {
        auto made = std::make_unique<race>(*to_shape, to, *from_shape, from, element);
        tarn_relayout_options options = TARN_RELAYOUT_OPTIONS_INIT;
        options.kernels = kernels;
        tarn_status status = tarn_relayout_create(made->to.type.get(), made->from.type.get(),
                                                  &options, &made->relayout);
        return status == TARN_OK ? made.release() : nullptr;
    } catch (const dnnl::error &) {
        return nullptr;
    }
}

EXPORT void race_destroy(race *ended)
{
    tarn_relayout_destroy(ended->relayout);
    delete ended;
}

EXPORT void race_run(race *on, contender who, size_t repeats)
{
    size_t bytes = layout_count(&on->to.shape) * on->element;
    for (; repeats != 0; repeats--) {
        switch (who) {
        case contender::tarn:
            tarn_relayout_run(on->relayout, on->to.data, on->from.data);
            break;
        case contender::memcpy:
            std::memcpy(on->to.data, on->from.data, bytes);
            break;
        case contender::walk:
            plain_walk(&on->to.shape, on->to.data, &on->from.shape, on->from.data, on->element);
            break;
        case contender::onednn:
            on->reorder.execute(on->stream, on->from.memory, on->to.memory);
            on->stream.wait();
            break;
        }
    }
}

// As major * 100 + minor.
EXPORT int race_onednn_version()
{
    return dnnl::version()->major * 100 + dnnl::version()->minor;
}
