#include "adapters/request.h"

#include <string.h>

uintptr_t request_pass(struct request_hook *request, const void *caller, struct forward *call)
{
    call->target = hook_resolve(&request->hook, caller);
    if (call->target.function == NULL && request->failure == REQUEST_CANNOT_FAIL)
        hook_fail(&request->hook);
    if (call->target.function == NULL)
        return (uintptr_t)request->failure;
    if (call->target.build != 0)
        adapter_run_cycle(request->label, forward_call, call);
    else
        forward_call(call);
    return call->result.first;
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
