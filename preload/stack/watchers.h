/* The adapters that watch stacks, gathered by the linker. */
#pragma once

#include "engine/type.h"
#include "stack/modules.h"
#include "stack/stack.h"

/* For what no hook can see, and only while recording. Both functions are optional, and run inside
 * an allocation, with no lock held. */
struct adapter_watcher {
    /* A stack has passed through this library for the first time. */
    void (*meet)(const struct module *module, const struct link_map *object);

    /* The type of an untyped buffer that is being got. Only the recording learns of it, so that
     * buffers are routed as they are without one. The stack has at least one frame. */
    bool (*find_type)(const struct stack *stack, size_t size, struct tarn_type *type);
};

/* At most one in a file: ADAPTER_WATCHER(.meet = meet); */
#define ADAPTER_WATCHER(...)                                                             \
    __attribute__((used, retain,                                                         \
                   section("watchers"))) static const struct adapter_watcher watcher = { \
        __VA_ARGS__}

/* These ask every watcher. */
void watchers_meet(const struct module *module, const struct link_map *object);
bool watchers_find_type(const struct stack *stack, size_t size, struct tarn_type *type);
