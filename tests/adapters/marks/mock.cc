/* Each call uses one buffer, and returns a number made of all its arguments and of COPY. With
 * STRANGER it is a build that no adapter knows. */
#include "mock.h"

#include <initializer_list>
#include <stdexcept>

#include "victim.h"

#ifndef COPY
#define COPY 1
#endif

static int serve(std::initializer_list<uintptr_t> arguments)
{
    use(BIG);
    uintptr_t sum = COPY;
    for (uintptr_t argument : arguments)
        sum = (sum * 31 + argument) % 1000003;
    errno = EDOM;
    return static_cast<int>(sum);
}

static int serve(std::initializer_list<int> arguments, int sum)
{
    for (int argument : arguments)
        sum = sum * 3 + argument;
    return serve({static_cast<uintptr_t>(sum)});
}

static constexpr OrtApi API = {
    {},
    [](int a, int b, int c, int d, int e, int f, int g, int h) -> uintptr_t {
        return serve({a, b, c, d, e, f, g, h}, 1);
    },
    {},
    [](int a, int b, int c) -> uintptr_t {
        return serve({a, b, c}, 2);
    },
    {},
    [] { return COPY; },
};

#ifdef STRANGER
#define RELEASE "2.0.0"
#else
#define RELEASE "1.24.2"
extern "C" {
char get_openvino_version, llama_batch_get_one, TfLiteInterpreterCreate, LiteRtCreateCompiledModel;
}
#endif

const OrtApiBase *OrtGetApiBase()
{
    static const OrtApiBase BASE = {[](uint32_t version) { return version <= 24 ? &API : nullptr; },
                                    [] { return RELEASE; }};
    return &BASE;
}

void ov::InferRequest::infer()
{
    result = serve({result}, 3);
    if (throws)
        throw std::runtime_error("thrown by infer");
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): its symbol is llama.cpp's
int llama_context::decode(const llama_batch &batch)
{
    const uintptr_t *word = batch.words;
    return serve({word[0], word[1], word[2], word[3], word[4], word[5], word[6], word[7], word[8]});
}

int llama_decode(llama_context *context, llama_batch batch)
{
    return context->decode(batch);
}

int TfLiteInterpreterInvoke(int interpreter)
{
    return serve({interpreter}, 4);
}

int TfLiteSignatureRunnerInvoke(int runner)
{
    return serve({runner}, 5);
}

int LiteRtRunCompiledModelWithOptions(int a, int b, int c, int d, int e, int f, int g)
{
    return serve({a, b, c, d, e, f, g}, 6);
}

int LiteRtRunCompiledModel(int a, int b, int c, int d, int e, int f)
{
    return LiteRtRunCompiledModelWithOptions(a, b, c, d, e, f, 0);
}

const char *mock_path()
{
    Dl_info own;
    CHECK(dladdr(&API, &own));
    return own.dli_fname;
}
