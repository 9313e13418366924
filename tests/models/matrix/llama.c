/* A language model in llama.cpp. A request reads a prompt in one llama_decode. */
#include <llama.h>

#include "serve.h"

#define PROMPT_LENGTH 24
#define PERIOD 5

static struct llama_context *context;
static size_t vocabulary;

static struct output complete(void)
{
    llama_token prompt[PROMPT_LENGTH];
    for (int index = 0; index < PROMPT_LENGTH; index++)
        prompt[index] = 1000 + index % PERIOD * 37;
    llama_memory_clear(llama_get_memory(context), false);
    CHECK(llama_decode(context, llama_batch_get_one(prompt, PROMPT_LENGTH)) == 0);

    /* A model that was converted properly goes on with the pattern. */
    const float *scores = llama_get_logits_ith(context, -1);
    for (size_t token = 0; token < vocabulary; token++)
        CHECK(scores[token] <= scores[prompt[PROMPT_LENGTH % PERIOD]]);
    return (struct output){scores, vocabulary};
}

static void log_errors(enum ggml_log_level level, const char *text, void *unused)
{
    (void)unused;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    llama_log_set(log_errors, NULL);
    llama_backend_init();
    struct llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    CHECK(model != NULL);
    vocabulary = (size_t)llama_vocab_n_tokens(llama_model_get_vocab(model));
    struct llama_context_params parameters = llama_context_default_params();
    parameters.n_threads = parameters.n_threads_batch = 2;
    CHECK((context = llama_init_from_model(model, parameters)) != NULL);

    char version[64];
    snprintf(version, sizeof version, "ggml %s", ggml_version());
    serve(argv, version, complete);
    llama_free(context);
    llama_model_free(model);
}
