/* The process's router behind its one lock, with all that happens around a routed call: unwinding
 * before the lock; recording and the stats under it; system calls, zeroing, copying, the cgroup and
 * the decay thread after it. Thread-safe. Every call leaves errno alone. */
#pragma once

#include "format/recording.h"
#include "heap/external_filter.h"
#include "vm/vm.h"

bool heap_init(void);

/* At exit. The heap goes on serving afterwards. */
void heap_finish(void);

/* False for nearly every foreign pointer, and takes no lock. */
static inline bool heap_may_own(const void *data)
{
    return pages_own(data) || strays_may_hold(data);
}

/* Sends every pointer down the slow path from now on. */
void heap_watch_all_pointers(void);

/* Returns NULL to decline, which leaves the request to the small allocator. */
void *heap_get(size_t size, size_t alignment, bool zeroed);

/* These return false if the pointer is foreign after all. They abort on one that lies in the
 * workspace but is no live buffer. */
bool heap_free(void *data);
bool heap_size(const void *data, const char *function, size_t *size);

/* Reallocates a live buffer to a size that is routed. Returns NULL to decline. */
void *heap_resize(void *data, size_t old_size, size_t size);

/* Returns the bytes released. */
size_t heap_release(enum release_cause cause, uint64_t argument);

/* A decay tick from the thread. Returns whether the thread is still needed. */
bool heap_tick(void);

/* A round of the thread between ticks. */
void heap_close_shelves(void);

/* The program is changing the attributes of these pages, which may be anybody's. */
void heap_note_altered(const void *data, size_t size);

/* These write to the recording, but do not create this process's file. */
void heap_mark(enum mark_edge edge, enum mark_origin origin, const char *label);
void heap_note_adapter(const char *name, bool active, const char *detail);

/* Marks this thread as inside tarn, where it is not routed again, and saves errno. Returns false,
 * with nothing to leave, if it already is: in a signal handler, or in a call that tarn itself made.
 */
bool heap_enter(void);
void heap_leave(void);

/* The first locks the heap, and the second unlocks it. */
void heap_before_fork(void);
void heap_after_fork(bool in_child);
