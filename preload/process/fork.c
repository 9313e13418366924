#include "process/fork.h"

#include <stdlib.h>

#include "process/attach.h"
#include "process/devices.h"
#include "process/process.h"
#include "stack/modules.h"
#include "stack/store.h"
#include "vm/jemalloc.h"

/* glibc's lock on the list of streams. fork takes it after the handlers, but its holder can be
 * waiting for a getline that is reallocating a routed buffer. It is recursive. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static THREAD_LOCAL bool locked;
static THREAD_LOCAL bool suspended;

static void prepare(void)
{
    /* A signal handler that forks may have interrupted tarn, whose locks this thread then holds. */
    locked = heap_enter(&process_heap);
    if (!locked)
        return;
    _IO_list_lock();
    modules_before_fork();
    lock_take(&store.lock);
    heap_before_fork(&process_heap);
    jemalloc_before_fork();
}

static void resume(bool in_child)
{
    if (!locked)
        return;
    jemalloc_after_fork(in_child);
    heap_after_fork(&process_heap, in_child);
    lock_drop(&store.lock);
    modules_after_fork(in_child);
    if (in_child)
        _IO_list_resetlock();
    else
        _IO_list_unlock();
    heap_leave(&process_heap);
}

static void resume_parent(void)
{
    resume(false);
}

static void resume_child(void)
{
    resume(true);
    attach_after_fork_in_child();
    devices_after_fork_in_child();
}

void fork_register(void)
{
    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_ACQ_REL))
        __register_atfork(prepare, resume_parent, resume_child, NULL);
}

static void suspend_decay(void)
{
    /* Not from a signal handler that interrupted tarn: the thread may be waiting for this one. */
    suspended = heap_enter(&process_heap);
    if (!suspended)
        return;
    heap_leave(&process_heap);
    decay_thread_suspend(&process_heap.decay);
    attach_before_fork();
}

static void resume_decay(void)
{
    if (!suspended)
        return;
    attach_after_fork_in_parent();
    decay_thread_resume(&process_heap.decay);
}

static void enable_decay(void)
{
    decay_thread_enable(&process_heap.decay);
}

void fork_register_decay(void)
{
    /* Starting and joining a thread use the next allocator, so these handlers must run before its
     * own do, which means being registered after it has started. */
    void *volatile block = malloc(1);
    free(block);
    if (pthread_atfork(suspend_decay, resume_decay, enable_decay) == 0)
        enable_decay();
}

/* If another thread held a lock at the fork, the child is left to the next allocator. */
bool fork_catch_up(void)
{
    static bool is_lost;
    if (is_lost)
        return false;
    is_lost = !lock_is_free(&store.lock) || !heap_catch_up_with_fork(&process_heap);
    if (is_lost) {
        process_heap.lock = (struct lock){0};
        STORE(fast_path.threshold, SIZE_MAX);
    }
    attach_after_fork_in_child();
    devices_after_fork_in_child();
    return !is_lost;
}
