#include "stack/watchers.h"

extern const struct adapter_watcher first_watcher[] __asm__("__start_watchers");
extern const struct adapter_watcher watchers_end[] __asm__("__stop_watchers");

void watchers_meet(const struct module *module, const struct link_map *object)
{
    for (const struct adapter_watcher *watcher = first_watcher; watcher < watchers_end; watcher++) {
        if (watcher->meet != NULL)
            watcher->meet(module, object);
    }
}

bool watchers_find_type(const struct stack *stack, size_t size, struct tarn_type *type)
{
    for (const struct adapter_watcher *watcher = first_watcher; watcher < watchers_end; watcher++) {
        if (watcher->find_type != NULL && watcher->find_type(stack, size, type))
            return true;
    }
    return false;
}
