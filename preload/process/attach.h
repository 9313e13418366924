/* Answers `tarn record --pid` (format/attach.h). No thread waits for a request: the process notices
 * one as it allocates, and likewise that the recording is over. Thread-safe; leaves errno alone. */
#pragma once

#include "stats/live_page.h"

/* Call it now and then from any allocation, with no lock held, and with about the bytes that were
 * allocated since the last call. A process that has allocated enough gets its live page here. */
void attach_poll(size_t bytes);

/* The same in two parts, for a hot path. `caller` is the return address of the program's call, or
 * NULL if that is unknown. */
static inline bool attach_is_due(const struct live_counters *live)
{
    const struct live_page *page = LOAD(live->page);
    return __builtin_expect(page != NULL && !LOAD(page->attach.is_quiet), false);
}

void attach_attend(const void *caller);

/* Once threads may be started. */
void attach_enable(void);

/* Outside tarn, before the next allocator's handlers. The last is for any child. */
void attach_before_fork(void);
void attach_after_fork_in_parent(void);
void attach_after_fork_in_child(void);
