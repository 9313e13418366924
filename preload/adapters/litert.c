/* LiteRT, once TensorFlow Lite: each run of a model through either of its C APIs is a cycle. The
 * Python packages hold a private copy of the runtime, which no hook reaches. */
#include "adapters/request.h"

#define TFLITE_ERROR 1
#define LITERT_RUNTIME_FAILURE 3

static uintptr_t recognise_interpreter(const struct link_map *definer)
{
    return request_recognise("litert", definer, "TfLiteInterpreterCreate");
}

static uintptr_t recognise_compiled(const struct link_map *definer)
{
    return request_recognise("litert", definer, "LiteRtCreateCompiledModel");
}

REQUEST_HOOK(TfLiteInterpreterInvoke, "Invoke", recognise_interpreter, TFLITE_ERROR)
REQUEST_HOOK(TfLiteSignatureRunnerInvoke, "Invoke", recognise_interpreter, TFLITE_ERROR)
REQUEST_HOOK(LiteRtRunCompiledModel, "Run", recognise_compiled, LITERT_RUNTIME_FAILURE)
REQUEST_HOOK(LiteRtRunCompiledModelWithOptions, "Run", recognise_compiled, LITERT_RUNTIME_FAILURE)
