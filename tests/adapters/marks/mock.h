/* The calls of four runtimes that tarn marks, as mock.cc imitates them. */
#pragma once

#include <cstddef>
#include <cstdint>

/* The largest form that llama.cpp has had. */
struct llama_batch {
    uintptr_t words[9];
};

struct llama_context {
    int decode(const llama_batch &batch);
};

namespace ov
{
struct InferRequest {
    bool throws;
    int result;
    void infer();
};
} // namespace ov

using Run = uintptr_t (*)(int, int, int, int, int, int, int, int);
using RunWithBinding = uintptr_t (*)(int, int, int);

struct OrtApi {
    void *before[9];
    Run run;
    void *between[123];
    RunWithBinding run_with_binding;
    void *after[500];
    int (*last)();
};

struct OrtApiBase {
    const OrtApi *(*get_api)(uint32_t version);
    const char *(*get_version)();
};

extern "C" {
const char *mock_path();
const OrtApiBase *OrtGetApiBase();
int llama_decode(llama_context *context, llama_batch batch);
int TfLiteInterpreterInvoke(int interpreter);
int TfLiteSignatureRunnerInvoke(int runner);
int LiteRtRunCompiledModel(int a, int b, int c, int d, int e, int f);
int LiteRtRunCompiledModelWithOptions(int a, int b, int c, int d, int e, int f, int g);
}
