/* An image classifier through LiteRT's C API. Its package has the library but no header. */
#include "serve.h"

/* Each returns 0 for success. All that they pass around are opaque handles. */
int LiteRtCreateEnvironment(int count, const void *options, void **environment);
int LiteRtCreateModelFromFile(void *environment, const char *path, void **model);
int LiteRtCreateOptions(void **options);
int LiteRtSetOptionsHardwareAccelerators(void *options, int accelerators);
int LiteRtCreateCompiledModel(void *environment, void *model, void *options, void **compiled);
int LiteRtGetModelSubgraph(void *model, size_t index, void **graph);
int LiteRtGetSubgraphInput(void *graph, size_t index, void **tensor);
int LiteRtGetSubgraphOutput(void *graph, size_t index, void **tensor);
int LiteRtGetRankedTensorType(void *tensor, void *type);
int LiteRtCreateTensorBufferFromHostMemory(const void *type, void *data, size_t size, void *release,
                                           void **buffer);
int LiteRtRunCompiledModel(void *compiled, size_t signature, size_t input_count, void **inputs,
                           size_t output_count, void **outputs);

enum {
    CPU = 1,
    PIXELS = 2 * 224 * 224 * 3,
    SCORES = 2 * 1000,
    SLACK = 16 /* which XNNPACK may read past a tensor */
};

static _Alignas(64) float pixels[PIXELS + SLACK], scores[SCORES + SLACK];
static void *compiled, *input, *output;

static struct output classify(void)
{
    CHECK(!LiteRtRunCompiledModel(compiled, 0, 1, &input, 1, &output));
    return (struct output){scores, SCORES};
}

static void *buffer_for(void *tensor, float *data, size_t size)
{
    uint64_t type[64];
    void *buffer;
    CHECK(!LiteRtGetRankedTensorType(tensor, type));
    CHECK(!LiteRtCreateTensorBufferFromHostMemory(type, data, size, NULL, &buffer));
    return buffer;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    void *environment, *model, *options, *graph, *tensor;
    CHECK(!LiteRtCreateEnvironment(0, NULL, &environment));
    CHECK(!LiteRtCreateModelFromFile(environment, argv[1], &model));
    CHECK(!LiteRtCreateOptions(&options) && !LiteRtSetOptionsHardwareAccelerators(options, CPU));
    CHECK(!LiteRtCreateCompiledModel(environment, model, options, &compiled));
    CHECK(!LiteRtGetModelSubgraph(model, 0, &graph) && !LiteRtGetSubgraphInput(graph, 0, &tensor));
    input = buffer_for(tensor, pixels, sizeof pixels);
    CHECK(!LiteRtGetSubgraphOutput(graph, 0, &tensor));
    output = buffer_for(tensor, scores, sizeof scores);
    for (int index = 0; index < PIXELS; index++)
        pixels[index] = (float)(index % 251) / 251;
    serve(argv, PACKAGE_VERSION, classify);
}
