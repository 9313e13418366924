/* sessions MODEL own|shared: runs three sessions, releases the first, and rests. Prints the size of
 * the outputs that it keeps, which are all that is in use of the arenas. */
#include <onnxruntime/core/session/onnxruntime_c_api.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "victim.h"

enum {
    BATCH = 8,
    LENGTH = 128,
    INPUTS = 3,
    SESSIONS = 3
};

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    const OrtApi *api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtMemoryInfo *memory;
    CHECK(!api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "sessions", &environment));
    CHECK(!api->CreateSessionOptions(&options) && !api->SetIntraOpNumThreads(options, 1));
    CHECK(!api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    if (strcmp(argv[2], "shared") == 0) {
        CHECK(!api->CreateAndRegisterAllocator(environment, memory, NULL));
        CHECK(!api->AddSessionConfigEntry(options, "session.use_env_allocators", "1"));
    }

    static const char *const NAMES[] = {"input_ids", "attention_mask", "token_type_ids"};
    static const char *const RESULT = "last_hidden_state";
    static int64_t zeros[BATCH * LENGTH];
    OrtValue *input;
    CHECK(!api->CreateTensorWithDataAsOrtValue(memory, zeros, sizeof zeros,
                                               (int64_t[]){BATCH, LENGTH}, 2,
                                               ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, &input));
    const OrtValue *inputs[INPUTS] = {input, input, input};
    OrtSession *sessions[SESSIONS];
    OrtValue *results[SESSIONS] = {0};
    for (int index = 0; index < SESSIONS; index++) {
        CHECK(!api->CreateSession(environment, argv[1], options, &sessions[index]));
        CHECK(!api->Run(sessions[index], NULL, NAMES, inputs, INPUTS, &RESULT, 1, &results[index]));
        if (index == 0) {
            api->ReleaseValue(results[0]);
            api->ReleaseSession(sessions[0]);
        }
    }
    size_t size;
    CHECK(!api->GetTensorSizeInBytes(results[1], &size));
    printf("%zu\n", 2 * size);

    /* So that the account's highest total comes now. */
    fill(malloc(256 * MiB), 256 * MiB, 1);
    sleep(2);
}
