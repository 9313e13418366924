/* The counters for `tarn top`. The heap's lock guards all but live_create. */
#pragma once

#include "format/live.h"
#include "os/sys.h"

/* Private memory until the process has its page. */
extern HIDDEN struct live_page *live_page;

/* Bracket a change of the counters. */
static inline struct live_page *live_begin(void)
{
    struct live_page *page = live_page;
    STORE(page->sequence, page->sequence | 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return page;
}

static inline void live_end(struct live_page *page)
{
    STORE(page->sequence, (page->sequence | 1) + 1);
}

/* Returns true once, when the caller should create the page and then install it. */
bool live_publish(const struct counters *counters);
struct live_page *live_create(void);
void live_install(struct live_page *page);

void live_after_fork_in_child(void);
