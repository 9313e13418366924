/* The adapters that watch stacks, gathered by the linker. */
#pragma once

#include "engine/type.h"
#include "stack/modules.h"
#include "stack/stack.h"

/* For what no hook can see, and only while recording. The functions are optional, and run inside
 * an allocation, with no lock held. */
struct adapter_watcher {
    /* A stack has passed through this library for the first time. */
    void (*on_module)(const struct module *module, const struct link_map *object);

    /* The type of an untyped buffer or sample that is being got. Only the recording learns of it,
     * so that buffers are routed as they are without one. The stack has at least one frame. */
    bool (*find_type)(const struct stack *stack, size_t size, struct tarn_type *type);

    /* Now and then, from outside tarn, while a recording that began in the running process takes
     * samples. Returns whether to try again at the next allocations. */
    bool (*on_attach)(void);
};

/* At most one in a file: ADAPTER_WATCHER(.on_module = on_module); The alignment keeps the compiler
 * from leaving gaps between them. */
#define ADAPTER_WATCHER(...)                                                             \
    __attribute__((used, retain, aligned(sizeof(void *)),                                \
                   section("watchers"))) static const struct adapter_watcher watcher = { \
        __VA_ARGS__}

/* Weak, as a program that links no adapter has no such section. */
__attribute__((weak)) extern const struct adapter_watcher
    first_watcher[] __asm__("__start_watchers");
__attribute__((weak)) extern const struct adapter_watcher watchers_end[] __asm__("__stop_watchers");

static inline void watchers_on_module(const struct module *module, const struct link_map *object)
{
    for (const struct adapter_watcher *watcher = first_watcher; watcher < watchers_end; watcher++) {
        if (watcher->on_module != NULL)
            watcher->on_module(module, object);
    }
}

static inline bool watchers_find_type(const struct stack *stack, size_t size,
                                      struct tarn_type *type)
{
    for (const struct adapter_watcher *watcher = first_watcher; watcher < watchers_end; watcher++) {
        if (watcher->find_type != NULL && watcher->find_type(stack, size, type))
            return true;
    }
    return false;
}

static inline bool watchers_on_attach(void)
{
    bool wants_more = false;
    for (const struct adapter_watcher *watcher = first_watcher; watcher < watchers_end; watcher++)
        wants_more |= watcher->on_attach != NULL && watcher->on_attach();
    return wants_more;
}
