#include "os/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>

#define SYS_CLOSE_RANGE 436
#define CLOSE_RANGE_AND_UNSHARE 2U

size_t sys_page_size(void)
{
    return (size_t)getpagesize();
}

pid_t sys_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t sys_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t sys_thread_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t sys_wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

void *sys_mmap(void *address, size_t size, int protection, int flags, int file, size_t offset)
{
    long result =
        syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)file, offset);
    return result == -1 ? NULL : (void *)result;
}

void *sys_map(size_t size)
{
    return sys_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void sys_unmap(void *data, size_t size)
{
    syscall(SYS_munmap, data, size);
}

bool sys_advise(void *data, size_t size, int advice)
{
    return syscall(SYS_madvise, data, size, (long)advice) == 0;
}

bool sys_protect(void *data, size_t size, int protection)
{
    return syscall(SYS_mprotect, data, size, (long)protection) == 0;
}

void sys_populate(void *data, size_t size)
{
    if (sys_advise(data, size, ADVICE_POPULATE_WRITE) || errno != EINVAL)
        return;
    /* Before Linux 5.14: have the kernel add 0 to a word of each page, which is atomic, and fails
     * harmlessly on a page that the program has protected. */
    uint32_t nobody = 0;
    for (size_t at = 0; at < size; at += sys_page_size())
        syscall(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0L, (char *)data + at,
                FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
}

size_t sys_resident(void *data, size_t size)
{
    size_t page = sys_page_size();
    size_t resident = 0;
    unsigned char states[1024];
    for (size_t done = 0; done < size; done += sizeof states * page) {
        size_t part = min_size(size - done, sizeof states * page);
        if (syscall(SYS_mincore, (char *)data + done, part, states) != 0)
            return SIZE_MAX;
        for (size_t index = 0; index * page < part; index++)
            resident += states[index] & 1U;
    }
    return resident * page;
}

void sys_drop_file_pages(uintptr_t start, uintptr_t end)
{
    static const uint64_t IS_ANYWHERE = UINT64_C(3) << 62; /* present or swapped */
    static const uint64_t IS_OF_FILE = UINT64_C(1) << 61;
    static uint64_t entries[1024];
    size_t page = sys_page_size();
    int file = sys_open("/proc/thread-self/pagemap", O_RDONLY, 0);
    if (file < 0)
        return;
    for (uintptr_t at = align_up(start, page); at + page <= end; at += COUNT_OF(entries) * page) {
        size_t count = min_size(COUNT_OF(entries), (end - at) / page);
        bool is_clean = syscall(SYS_pread64, (long)file, entries, count * sizeof *entries,
                                at / page * sizeof *entries) == (long)(count * sizeof *entries);
        bool has_any = false;
        for (size_t index = 0; index < count; index++) {
            has_any |= (entries[index] & IS_ANYWHERE) != 0;
            is_clean &= (entries[index] & IS_ANYWHERE) == 0 || (entries[index] & IS_OF_FILE) != 0;
        }
        if (is_clean && has_any)
            sys_advise((void *)at, count * page, MADV_DONTNEED);
    }
    sys_close(file);
}

bool sys_readable(uintptr_t address)
{
    /* The kernel copies the set in before it looks at the invalid first argument. */
    return address != 0 && syscall(SYS_rt_sigprocmask, -1L, address, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

bool sys_copy(void *to, uintptr_t from, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    return syscall(SYS_process_vm_readv, sys_thread_id(), &local, 1L, &remote, 1L, 0L) ==
           (long)size;
}

int sys_open(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

void sys_close(int file)
{
    int cause = errno;
    syscall(SYS_close, file);
    errno = cause;
}

bool sys_write_quietly(int file, const void *data, size_t size)
{
    uint64_t raised = UINT64_C(1) << (SIGPIPE - 1) | UINT64_C(1) << (SIGXFSZ - 1);
    uint64_t before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &before, sizeof raised);
    long written = syscall(SYS_write, file, data, size);
    int cause = written < 0 ? errno : ENOSPC;
    if (cause == EPIPE || cause == EFBIG)
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    errno = cause;
    return written == (long)size;
}

size_t sys_limit(int resource)
{
    struct rlimit limit;
    if (syscall(SYS_prlimit64, 0, resource, NULL, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return limit.rlim_cur;
}

/* libc's clone under its other name, which no preload wraps. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

pid_t sys_clone(int (*run)(void *), void *stack, int flags, void *argument, uint32_t *cleared)
{
    return __clone(run, stack, flags, argument, NULL, NULL, cleared);
}

bool sys_has_private_files(void)
{
    return syscall(SYS_CLOSE_RANGE, ~0U, ~0U, 0) == 0;
}

struct job {
    void (*work)(void *context);
    void *context;
};

static int run_job(void *argument)
{
    const struct job *job = argument;
    /* Trades the shared table for an empty one. A copy would keep files open that the program has
     * closed. Before Linux 5.9 this fails, and the table stays shared. */
    syscall(SYS_CLOSE_RANGE, 0U, ~0U, CLOSE_RANGE_AND_UNSHARE);
    job->work(job->context);
    return 0;
}

void sys_run_with_private_files(void (*work)(void *context), void *context)
{
    /* It can borrow the caller's thread-local data, as CLONE_VFORK holds the caller meanwhile. */
    static _Alignas(64) char stack[64 * KIB];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_VFORK;
    pid_t thread =
        sys_clone(run_job, stack + sizeof stack, flags, &(struct job){work, context}, NULL);
    if (thread > 0)
        sys_await_thread_gone(thread);
    else
        work(context);
}

void sys_await_thread_gone(pid_t thread)
{
    /* Bounded, as a tracer can hold an ended thread for as long as it likes. */
    const struct timespec pause = {.tv_nsec = 20000};
    for (int tries = 0; tries < 2000 && syscall(SYS_tgkill, getpid(), thread, 0) == 0; tries++)
        syscall(SYS_nanosleep, &pause, NULL);
}
