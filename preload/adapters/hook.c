#include "adapters/hook.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "os/log.h"
#include "os/sys.h"

#define MOST_DEPENDENCIES 256
#define EXIT_UNDEFINED_SYMBOL 127

uintptr_t hook_closes;

struct search {
    const struct hook *hook;
    uintptr_t address;
    struct segment caller; /* without an object for generated code */
    const char *version;   /* that the caller needs, or NULL */
    const struct link_map *definer;
    bool has_older_rival; /* another definer was there before the caller */
    const void *global;   /* the definition in the global scope, once asked for */
};

/* A wrapper that comes before tarn has been called already, and may be the caller. */
static bool is_behind_tarn(const struct link_map *object)
{
    const struct link_map *own = symbols_own_object();
    do
        object = object->l_prev;
    while (object != NULL && object != own);
    return object != NULL;
}

static bool can_serve(const struct search *search, const struct link_map *object)
{
    const ElfW(Sym) *entry = symbols_entry(object, search->hook->symbol);
    if (entry == NULL || !is_behind_tarn(object))
        return false;
    const char *version = search->version != NULL ? symbols_version_of(object, entry) : NULL;
    return version == NULL || strcmp(version, search->version) == 0;
}

static const struct link_map *first_after(const struct search *search,
                                          const struct link_map *object)
{
    do
        object = object->l_next;
    while (object != NULL && !can_serve(search, object));
    return object;
}

/* Breadth first, as the loader searches the scope of a library that was opened RTLD_LOCAL. */
static const struct link_map *search_dependencies(const struct search *search)
{
    const struct link_map *queue[MOST_DEPENDENCIES] = {search->caller.object};
    size_t count = 1;
    for (size_t head = 0; head < count; head++) {
        if (can_serve(search, queue[head]))
            return queue[head];
        const struct link_map *needed;
        for (size_t index = 0; symbols_needed(queue[head], index, &needed); index++) {
            size_t seen = 0;
            while (seen < count && queue[seen] != needed)
                seen++;
            if (needed != NULL && seen == count && count < MOST_DEPENDENCIES)
                queue[count++] = needed;
        }
    }
    return NULL;
}

static void choose_definer(void *context)
{
    struct search *search = context;
    struct segment code = symbols_segment_at(search->address);
    search->caller = code.end != 0 ? code : search->caller;
    if (search->hook->versions != NULL && search->caller.object != NULL)
        search->version = symbols_needed_version(search->caller.object, search->hook->versions);
    const struct link_map *first = search->definer = first_after(search, symbols_own_object());
    if (first == NULL || search->caller.object == NULL || first_after(search, first) == NULL)
        return;

    const struct link_map *local = search_dependencies(search);
    search->definer = local != NULL ? local : first;
    for (const struct link_map *older = search->caller.object;
         older != symbols_own_object() && older; older = older->l_prev) {
        const void *function =
            can_serve(search, older) ? symbols_find(older, search->hook->symbol) : NULL;
        search->has_older_rival |= function != NULL && older != search->definer;
        if (function != NULL && function == search->global)
            search->definer = older;
    }
}

static void remember(struct hook *hook, const struct hook_caller *entry)
{
    unsigned sequence = LOAD(hook->sequence) & ~1U;
    if (!__atomic_compare_exchange_n(&hook->sequence, &sequence, sequence + 1, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    struct hook_caller *slot = hook->callers;
    while (slot < hook->callers + HOOK_CALLERS && slot->size != 0 && slot->closes == entry->closes)
        slot++;
    if (slot == hook->callers + HOOK_CALLERS)
        slot = &hook->callers[hook->evictions++ % HOOK_CALLERS];
    STORE(slot->start, entry->start);
    STORE(slot->size, entry->size);
    STORE(slot->closes, entry->closes);
    STORE(slot->function, entry->function);
    STORE(slot->build, entry->build);
    STORE(hook->sequence, sequence + 2);
}

__attribute__((noinline)) static struct hook_target look_up(struct hook *hook, uintptr_t caller)
{
    int saved = errno;
    uintptr_t closes_before = LOAD(hook_closes);
    uintptr_t page = align_down(caller, sys_page_size());
    struct search search = {hook, caller, .caller = {page, page + sys_page_size(), NULL}};
    symbols_with_loader_lock(choose_definer, &search);
    if (search.has_older_rival) {
        /* The rival wins if it was opened RTLD_GLOBAL, which only the loader knows. */
        search.global = dlsym(RTLD_NEXT, hook->symbol);
        if (search.global != NULL)
            symbols_with_loader_lock(choose_definer, &search);
        else
            dlerror();
    }
    struct hook_target target = {0};
    if (search.definer != NULL) {
        target.function = symbols_find(search.definer, hook->symbol);
        target.build = hook->on_resolve != NULL ? hook->on_resolve(search.definer) : 0;
        remember(hook,
                 &(struct hook_caller){search.caller.start, search.caller.end - search.caller.start,
                                       closes_before, (uintptr_t)target.function, target.build});
    }
    errno = saved;
    return target;
}

struct hook_target hook_resolve(struct hook *hook, const void *caller)
{
    struct hook_target target;
    for (size_t index = 0; index < HOOK_CALLERS; index++) {
        if (hook_read(hook, index, caller, &target))
            return target;
    }
    return look_up(hook, (uintptr_t)caller);
}

void hook_fail(const struct hook *hook)
{
    log_line("the program called %s, which no loaded library defines", hook->symbol);
    _exit(EXIT_UNDEFINED_SYMBOL);
}
