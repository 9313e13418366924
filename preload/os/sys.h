/* The interposer's way to the kernel. These are raw system calls: other preloads cannot wrap them,
 * they never allocate, and they are no cancellation points. They set errno. */
#pragma once

#include <limits.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/arith.h"
#include "proc/files.h"

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

/* For the hot paths, where a call costs as much as the work. */
#define INLINED __attribute__((always_inline)) static inline
#define NOINLINE __attribute__((noinline)) static
#define LIKELY(condition) __builtin_expect(condition, true)

/* Other models can allocate on first use. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

/* For madvise and mremap. Older headers lack them; each has the Linux that brought it. */
#define ADVICE_COLD 20            /* 5.4 */
#define ADVICE_POPULATE_READ 22   /* 5.14 */
#define ADVICE_POPULATE_WRITE 23  /* 5.14 */
#define ADVICE_DONTNEED_LOCKED 24 /* 5.18 */
#define ADVICE_COLLAPSE 25        /* 6.1 */
#define ADVICE_GUARD_INSTALL 102  /* 6.13 */
#define ADVICE_GUARD_REMOVE 103   /* 6.13 */
#define REMAP_DONTUNMAP 4         /* 5.7 */

static inline bool ranges_overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

size_t sys_page_size(void);
pid_t sys_thread_id(void);

/* Monotonic nanoseconds. */
uint64_t sys_now(void);
uint64_t sys_wall_clock(void);
uint64_t sys_thread_time(void); /* on a processor */

/* Returns NULL on failure. */
void *sys_mmap(void *address, size_t size, int protection, int flags, int file, size_t offset);

/* Zeroed, private memory, or NULL. */
void *sys_map(size_t size);
void sys_unmap(void *data, size_t size);
bool sys_advise(void *data, size_t size, int advice);
bool sys_protect(void *data, size_t size, int protection);

/* Faults pages in for writing without changing them, so others may be using them. */
void sys_populate(void *data, size_t size);

/* How many bytes of these pages are in memory. SIZE_MAX if some are not mapped. */
size_t sys_resident(void *data, size_t size);

/* Takes pages that nobody writes to out of the resident set, if all that are there can be read from
 * their file again. It uses static room, so calls must not overlap. */
void sys_drop_file_pages(uintptr_t start, uintptr_t end);

/* Whether the word at this address can be read. */
bool sys_readable(uintptr_t address);

/* Has the kernel copy from an address that may be wild, or that others may unmap meanwhile. */
bool sys_copy(void *to, uintptr_t from, size_t size);

/* Adds O_CLOEXEC. Returns -1 on failure. */
int sys_open(const char *path, int flags, mode_t mode);
void sys_close(int file);

/* One write, without the signal that a closed pipe or a file at its size limit would raise. */
bool sys_write_quietly(int file, const void *data, size_t size);

/* The soft limit of a resource, or SIZE_MAX. */
size_t sys_limit(int resource);

/* Runs `work` with a descriptor table of its own where the kernel allows, and waits for it. Files
 * that it opens then cannot collide with a program that closes and reuses descriptors meanwhile.
 * For one caller at a time, with all signals blocked. */
void sys_run_with_private_files(void (*work)(void *context), void *context);
bool sys_has_private_files(void);

/* `cleared` is for CLONE_CHILD_CLEARTID. */
pid_t sys_clone(int (*run)(void *), void *stack, int flags, void *argument, uint32_t *cleared);

/* Waits until the kernel no longer counts an ended thread. */
void sys_await_thread_gone(pid_t thread);
