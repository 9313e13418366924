/* llama.cpp: each llama_decode is a cycle, which makes one for a prompt and one for each token. */
#include "adapters/request.h"

#define LABEL "llama_decode"
#define INVALID_BATCH (-1)

/* A llama_batch is passed by value, and its size has changed between releases. */
#ifdef __x86_64__
/* It lies on the caller's stack. This covers more than any release's, and the rest is ignored. */
typedef struct {
    uintptr_t words[12];
} any_batch;
#else
/* AArch64 and RISC-V pass the address of the caller's copy. */
typedef const void *any_batch;
#endif

struct call {
    uintptr_t (*real)(void *, any_batch, void *, void *, void *, void *, void *);
    void *const *words;
    const any_batch *batch;
    uintptr_t result;
};

static uintptr_t recognise(const struct link_map *definer)
{
    return request_recognise("llama.cpp", definer, "llama_batch_get_one");
}

static void call_real(void *context)
{
    struct call *call = context;
    void *const *word = call->words;
    call->result = call->real(word[0], *call->batch, word[1], word[2], word[3], word[4], word[5]);
}

/* llama.cpp takes two arguments. The others serve another library's function of this name. */
EXPORT uintptr_t llama_decode(void *context, any_batch batch, void *b, void *c, void *d, void *e,
                              void *f);
EXPORT uintptr_t llama_decode(void *context, any_batch batch, void *b, void *c, void *d, void *e,
                              void *f)
{
    static struct hook hook = {.symbol = "llama_decode", .on_resolve = recognise};
    struct hook_target target = HOOK_RESOLVE(&hook);
    void *words[] = {context, b, c, d, e, f};
    struct call call = {target.function, words, &batch, (uintptr_t)INVALID_BATCH};
    if (target.build != 0)
        adapter_run_cycle(LABEL, call_real, &call);
    else if (target.function != NULL)
        call_real(&call);
    return call.result;
}

/* llama_context::decode, which llama_decode calls through the library's own table. Bindings that
 * look llama_decode up in the library, as ctypes does, pass the hook above and meet this one. */
REQUEST_HOOK(_ZN13llama_context6decodeERK11llama_batch, LABEL, recognise, INVALID_BATCH)
