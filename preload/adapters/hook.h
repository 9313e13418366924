/* Finds the real function behind one that an adapter exports: the one that the caller would have
 * been bound to without tarn. The runtime may be opened RTLD_LOCAL, as two copies, closed again, or
 * not at all. Only an object's first call, and its first after a library was closed, takes the
 * loader's lock.
 *
 * An exported hook satisfies weak references and dlsym(RTLD_DEFAULT) in a host that lacks the
 * runtime. So hook no function that programs probe for, unless it is exported under hidden versions
 * alone, and answer a call that has no target as the runtime answers a failure. */
#pragma once

#include "os/symbols.h"
#include "os/sys.h"

#define HOOK_CALLERS 32

struct hook {
    const char *symbol;

    /* Optional: how the names of the runtime's symbol versions start. A caller is bound only to a
     * copy of the version that it needs. */
    const char *versions;

    /* Optional. Runs with no lock held each time that a target was looked up, before it is first
     * called: the place to recognise the build and call adapter_note. Its result is kept with the
     * target, as that copy's `build`. */
    uintptr_t (*on_resolve)(const struct link_map *definer);

    /* The rest is a cache, which starts as zeros. `sequence` is odd while it is written. */
    unsigned sequence;
    unsigned evictions;
    struct hook_caller {
        uintptr_t start, size, closes, function, build;
    } callers[HOOK_CALLERS];
};

struct hook_target {
    void *function; /* NULL if no loaded object defines it */
    uintptr_t build;
};

extern HIDDEN uintptr_t hook_closes; /* of libraries so far; each makes all targets stale */

/* Fails if the entry is another caller's, out of date, or being written. */
INLINED bool hook_read(struct hook *hook, size_t index, const void *caller,
                       struct hook_target *target)
{
    unsigned sequence = LOAD(hook->sequence);
    const struct hook_caller *entry = &hook->callers[index];
    if ((uintptr_t)caller - LOAD(entry->start) >= LOAD(entry->size) ||
        LOAD(entry->closes) != LOAD(hook_closes))
        return false;
    *target = (struct hook_target){(void *)LOAD(entry->function), LOAD(entry->build)};
    return LOAD(hook->sequence) == (sequence & ~1U);
}

/* For a hook that every small tensor passes: the first caller's target, or NULL. */
INLINED void *hook_peek(struct hook *hook, const void *caller)
{
    struct hook_target target;
    return hook_read(hook, 0, caller, &target) ? target.function : NULL;
}

/* `caller` is the hook's return address. */
struct hook_target hook_resolve(struct hook *hook, const void *caller);

/* Use this in the exported function itself. */
#define HOOK_RESOLVE(hook) hook_resolve(hook, __builtin_return_address(0))

/* Ends the process as the loader would have, for a call with no target and no way to fail. */
__attribute__((noreturn)) void hook_fail(const struct hook *hook);
