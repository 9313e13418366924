/* Calls that tarn only watches. Each goes on to the next definition unchanged. */
#include <sys/mman.h>

#include "adapters/hook.h"
#include "os/symbols.h"
#include "process/fork.h"
#include "process/process.h"

#define ADVICE_GUARD_INSTALL 102

#define NEXT(name)                                 \
    __extension__({                                \
        static __typeof__(&(name)) next;           \
        if (LOAD(next) == NULL)                    \
            STORE(next, symbols_find_next(#name)); \
        LOAD(next);                                \
    })

/* With glibc, these changes end when a big block is unmapped. In tarn's regions, pages live on. */
static void note_altered(const void *data, size_t size)
{
    if (vm_holds(&process_heap.vm, data) || jemalloc_owns(data))
        heap_note_altered(&process_heap, data, size);
}

EXPORT int madvise(void *data, size_t size, int advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == MADV_DONTDUMP ||
        advice == ADVICE_GUARD_INSTALL)
        note_altered(data, size);
    return NEXT(madvise)(data, size, advice);
}

EXPORT int mprotect(void *data, size_t size, int protection)
{
    if (protection != (PROT_READ | PROT_WRITE))
        note_altered(data, size);
    return NEXT(mprotect)(data, size, protection);
}

/* Starting a thread under the loader's list lock deadlocks against a concurrent dlopen. */
EXPORT int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    decay_thread_defer_start();
    int result = NEXT(dl_iterate_phdr)(visit, context);
    decay_thread_allow_start(&process_heap.decay);
    return result;
}

/* What pthread_atfork calls. tarn registers first, so that it locks the heap after every other
 * handler has run, and unlocks it before they run again: they may allocate, or wait for threads
 * that do. */
EXPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *owner)
{
    fork_register();
    return NEXT(__register_atfork)(prepare, parent, child, owner);
}

/* The last thing that a library does when it is closed, whoever closes it. */
EXPORT void __cxa_finalize(void *owner);
void __cxa_finalize(void *owner)
{
    NEXT(__cxa_finalize)(owner);
    __atomic_add_fetch(&hook_closes, 1, __ATOMIC_RELEASE);
}
