/* An embedding model through ONNX Runtime's C API. */
#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include "serve.h"

enum {
    BATCH = 4,
    LENGTH = 128,
    WIDTH = 384,
    INPUTS = 3
};

static const OrtApi *api;
static OrtSession *session;
static OrtValue *inputs[INPUTS], *result;

static struct output embed(void)
{
    static const char *const NAMES[] = {"input_ids", "attention_mask", "token_type_ids"};
    static const char *const RESULT = "last_hidden_state";
    void *values;
    api->ReleaseValue(result);
    result = NULL;
    CHECK(!api->Run(session, NULL, NAMES, (const OrtValue **)inputs, INPUTS, &RESULT, 1, &result));
    CHECK(!api->GetTensorMutableData(result, &values));
    return (struct output){values, BATCH * LENGTH * WIDTH};
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtMemoryInfo *memory;
    api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    CHECK(!api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "matrix", &environment));
    CHECK(!api->CreateSessionOptions(&options) && !api->SetIntraOpNumThreads(options, 2));
    CHECK(!has_option(argv, "no-arena") || !api->DisableCpuMemArena(options));
    CHECK(!api->CreateSession(environment, argv[1], options, &session));
    CHECK(!api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &memory));

    static int64_t data[INPUTS][BATCH * LENGTH];
    for (int index = 0; index < BATCH * LENGTH; index++) {
        data[0][index] = 1000 + index * 37;
        data[1][index] = 1;
    }
    for (int index = 0; index < INPUTS; index++)
        CHECK(!api->CreateTensorWithDataAsOrtValue(
            memory, data[index], sizeof data[index], (int64_t[]){BATCH, LENGTH}, 2,
            ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, &inputs[index]));
    serve(argv, OrtGetApiBase()->GetVersionString(), embed);
    api->ReleaseValue(result);
    api->ReleaseSession(session);
    api->ReleaseEnv(environment);
}
