/* A library that uses the mock runtimes. Each function makes two requests and prints the results.
 */
#include <stdexcept>

#include "mock.h"
#include "victim.h"

static void show(uintptr_t result)
{
    CHECK(errno == EDOM);
    printf("%d\n", static_cast<int>(result));
    errno = 0;
}

extern "C" {
void onnxruntime()
{
    const OrtApi *api = OrtGetApiBase()->get_api(24);
    CHECK(api == OrtGetApiBase()->get_api(1) && OrtGetApiBase()->get_api(25) == nullptr);
    show(api->run(1, 2, 3, 4, 5, 6, 7, 8));
    show(api->run_with_binding(1, 2, 3));
    printf("%s %d\n", OrtGetApiBase()->get_version(), api->last());
}

void openvino()
{
    ov::InferRequest request = {true, 7};
    try {
        request.infer();
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
    request.throws = false;
    request.infer();
    show(request.result);
}

void llama()
{
    llama_context context;
    llama_batch batch = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
    show(llama_decode(&context, batch));

    /* As ctypes does. */
    void *library = open_library(mock_path(), RTLD_NOLOAD);
    auto *decode = reinterpret_cast<decltype(&llama_decode)>(dlsym(library, "llama_decode"));
    show(decode(&context, batch));
    CHECK(dlclose(library) == 0);
}

void tflite()
{
    show(TfLiteInterpreterInvoke(1));
    show(TfLiteSignatureRunnerInvoke(2));
}

void litert()
{
    show(LiteRtRunCompiledModel(1, 2, 3, 4, 5, 6));
    show(LiteRtRunCompiledModelWithOptions(1, 2, 3, 4, 5, 6, 7));
}
}
