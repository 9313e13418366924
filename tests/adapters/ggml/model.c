/* Loads a model as llama.cpp does, places a graph many times, and frees only the cache. */
#include "mock.h"
#include "victim.h"

#define TENSOR(text, kind, columns, rows, ...)           \
    (&(struct tensor){.type = (kind),                    \
                      .dims = {(columns), (rows), 1, 1}, \
                      .name = text,                      \
                      __VA_ARGS__}) // NOLINT(bugprone-macro-parentheses)

int main(void)
{
    static char file[MiB];
    static struct buffer mapped = {HOST, file, sizeof file};
    ggml_backend_buffer_set_usage(&mapped, WEIGHTS);
    CHECK(ggml_backend_tensor_alloc(&mapped, TENSOR("embedding", F32, 256, 1024), file) == 0);

    struct tensor *norm = TENSOR("blk.0.norm.weight", F32, 512, 1);
    struct tensor *read = TENSOR("blk.0.up.weight", Q8_0, 512, 2048, .next = norm);
    ggml_backend_buffer_set_usage(ggml_backend_alloc_ctx_tensors_from_buft(read, REPACKED),
                                  WEIGHTS);
    ggml_backend_alloc_ctx_tensors_from_buft(TENSOR("blk.1.up.weight", F32, 512, 512), DEVICE);
    ggml_backend_alloc_ctx_tensors_from_buft(TENSOR("", F32, 512, 128), HOST);

    struct tensor *keys = TENSOR("cache_k_l0", F32, 128, 4096);
    keys->next = TENSOR("cache_k_l0 (view)", F32, 128, 2048, .view_of = keys);
    struct buffer *cache = ggml_backend_alloc_ctx_tensors_from_buft(keys, HOST);

    struct tensor *view = TENSOR("k", F32, 128, 4096, .view_of = keys);
    struct tensor *scores = TENSOR("scores", F32, 1024, 256, .next = view);
    struct tensor *graph = TENSOR("hidden", F32, 512, 256, .next = scores);
    struct buffer *compute;
    CHECK(ggml_gallocr_reserve_n(&compute, graph, &(int){3}, &(int){4}));
    for (int token = 0; token < 100; token++)
        ggml_backend_tensor_alloc(compute, scores, compute->base);

    ggml_backend_buffer_free(cache);
    ggml_backend_buffer_free(NULL);
}
