#include "os/lock.h"

#include <errno.h>
#include <linux/futex.h>

#define SHORTEST_BACKOFF 16
#define LONGEST_BACKOFF 512

static void relax(unsigned times)
{
    while (times-- != 0) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        __asm__ volatile("isb");
#endif
    }
}

static void futex(struct lock *lock, int operation, uint32_t value)
{
    int saved = errno;
    syscall(SYS_futex, &lock->state, operation, value, NULL, NULL, 0);
    errno = saved;
}

void lock_wait(struct lock *lock)
{
    for (unsigned backoff = SHORTEST_BACKOFF; backoff <= LONGEST_BACKOFF; backoff *= 2) {
        relax(backoff);
        if (lock_is_free(lock) && lock_try(lock))
            return;
    }
    while (__atomic_exchange_n(&lock->state, LOCK_AWAITED, __ATOMIC_ACQUIRE) != LOCK_FREE)
        futex(lock, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
}

void lock_wake(struct lock *lock)
{
    futex(lock, FUTEX_WAKE_PRIVATE, 1);
}
