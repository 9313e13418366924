#include "adapters/request.h"

#include <string.h>

struct call {
    uintptr_t (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    const uintptr_t *words;
    uintptr_t result;
};

static void call_real(void *context)
{
    struct call *call = context;
    const uintptr_t *word = call->words;
    call->result = call->real(word[0], word[1], word[2], word[3], word[4], word[5], word[6]);
}

uintptr_t request_pass(struct request_hook *request, const void *caller, const uintptr_t *words)
{
    struct hook_target target = hook_resolve(&request->hook, caller);
    if (target.function == NULL && request->failure == REQUEST_CANNOT_FAIL)
        hook_fail(&request->hook);
    if (target.function == NULL)
        return (uintptr_t)request->failure;
    struct call call = {target.function, words, 0};
    if (target.build != 0)
        adapter_run_cycle(request->label, call_real, &call);
    else
        call_real(&call);
    return call.result;
}

bool request_recognise(const char *name, const struct link_map *definer, const char *companion)
{
    const char *slash = strrchr(definer->l_name, '/');
    const char *file = slash != NULL ? slash + 1 : definer->l_name;
    bool known = symbols_entry(definer, companion) != NULL;
    if (known)
        adapter_note(name, true, "%s", file);
    else
        adapter_note(name, false, "%s lacks %s", file, companion);
    return known;
}
