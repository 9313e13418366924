#include "process/fork.h"

#include "heap/heap.h"
#include "stack/modules.h"
#include "stack/unwind.h"
#include "vm/jemalloc.h"

/* glibc's lock on the list of streams. fork takes it after the handlers, but its holder can be
 * waiting for a getline that is reallocating a routed buffer. It is recursive. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static THREAD_LOCAL bool locked;

static void prepare(void)
{
    /* A signal handler that forks may have interrupted tarn, whose locks this thread then holds. */
    locked = heap_enter();
    if (!locked)
        return;
    _IO_list_lock();
    modules_before_fork();
    unwind_lock();
    heap_before_fork();
    jemalloc_before_fork();
}

static void resume(bool in_child)
{
    if (!locked)
        return;
    jemalloc_after_fork(in_child);
    heap_after_fork(in_child);
    unwind_unlock();
    modules_after_fork(in_child);
    if (in_child)
        _IO_list_resetlock();
    else
        _IO_list_unlock();
    heap_leave();
}

static void resume_parent(void)
{
    resume(false);
}

static void resume_child(void)
{
    resume(true);
}

void fork_register(void)
{
    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_ACQ_REL))
        __register_atfork(prepare, resume_parent, resume_child, NULL);
}
