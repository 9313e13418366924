/* The counters for `tarn top`. The heap's lock guards all but live_page_create. */
#pragma once

#include "format/live.h"
#include "os/sys.h"

struct live_counters {
    struct live_page *page; /* the next, until the process has a shared one */
    struct live_page unshared;
    bool was_requested;
    bool was_tried; /* to create the shared one; atomic */
    uid_t owner;    /* of that */
};

/* Also for a forked child. */
void live_counters_reset(struct live_counters *live);

/* Bracket a change of the page's counters. */
static inline struct counters *live_page_begin(struct live_page *page)
{
    STORE(page->sequence, page->sequence | 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return &page->counters;
}

static inline void live_page_end(struct live_page *page)
{
    STORE(page->sequence, (page->sequence | 1) + 1);
}

/* Returns true once, when the caller should create a shared page to take the place of `page`. */
bool live_counters_publish(struct live_counters *live, const struct counters *counters);
struct live_page *live_page_create(void);
