/* Calls that tarn only watches. Each then does what it would have done. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "adapters/hook.h"
#include "interpose/next.h"
#include "process/fork.h"
#include "process/process.h"
#include "share/sharing.h"

/* With glibc, these changes end when a big block is unmapped. In tarn's regions, pages live on. */
static void note_altered(const void *data, size_t size)
{
    if (vm_holds(&process_heap.vm, data))
        heap_note_altered(&process_heap, data, size);
}

EXPORT int madvise(void *data, size_t size, int advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == MADV_DONTDUMP ||
        advice == MADV_MERGEABLE || advice == ADVICE_GUARD_INSTALL)
        note_altered(data, size);
    if ((advice == MADV_DONTNEED || advice == MADV_FREE || advice == ADVICE_DONTNEED_LOCKED ||
         advice == ADVICE_GUARD_INSTALL) &&
        sharing_note_discard(data, size))
        return 0;
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_NOHUGEPAGE)
        vm_use_small_pages(&process_heap.vm, data, size, advice == MADV_NOHUGEPAGE);
    return NEXT(madvise)(data, size, advice);
}

EXPORT int mprotect(void *data, size_t size, int protection)
{
    if (protection != (PROT_READ | PROT_WRITE))
        note_altered(data, size);
    return NEXT(mprotect)(data, size, protection);
}

EXPORT int pkey_mprotect(void *data, size_t size, int protection, int key)
{
    note_altered(data, size);
    return NEXT(pkey_mprotect)(data, size, protection, key);
}

EXPORT int mlock(const void *data, size_t size)
{
    note_altered(data, size);
    return NEXT(mlock)(data, size);
}

EXPORT int mlock2(const void *data, size_t size, unsigned flags)
{
    note_altered(data, size);
    return NEXT(mlock2)(data, size, flags);
}

/* libnuma's, which is the bare system call and may be loaded later, or not at all. */
EXPORT long mbind(void *data, size_t size, int mode, const void *nodes, size_t most,
                  unsigned flags);
long mbind(void *data, size_t size, int mode, const void *nodes, size_t most, unsigned flags)
{
    note_altered(data, size);
    return syscall(SYS_mbind, data, size, (long)mode, nodes, most, (long)flags);
}

/* The pipe goes on reading from these very pages after the call. */
EXPORT ssize_t vmsplice(int pipe, const struct iovec *parts, size_t count, unsigned flags)
{
    ssize_t size = NEXT(vmsplice)(pipe, parts, count, flags);
    for (size_t index = 0; size > 0 && index < count; index++)
        note_altered(parts[index].iov_base, parts[index].iov_len);
    return size;
}

/* It makes every mapped page resident, the workspace's free ones too. */
EXPORT int mlockall(int flags)
{
    int result = NEXT(mlockall)(flags);
    if (result == 0 && (flags & MCL_CURRENT) != 0)
        heap_drop_free_pages(&process_heap);
    return result;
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
