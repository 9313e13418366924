/* The first gets of one process, in order, each with the moment of its reclaim. A get's number is
 * its time. */
#pragma once

#include "util/event.h"
#include "util/memory.h"

#define TRACE_MAX_GETS 262144
#define TRACE_NEVER UINT32_MAX

struct traced {
    uint64_t size;
    double clock; /* the bytes that were requested before it */
    uint32_t stack;
    uint32_t end;     /* the first get after its reclaim, or TRACE_NEVER */
    bool is_unstable; /* it was resized or asked for more than a page's alignment */
    bool is_sparse;   /* it is likely touched only in part */
};

/* It starts zeroed. */
struct trace {
    ARRAY(struct traced) gets;
    ARRAY(uint32_t) slots; /* each one's get, plus 1 */
    size_t snapshots;
    double clock;
};

/* It takes nothing after a gap in the recording. */
void trace_feed(struct trace *trace, const struct event *event);

void trace_free(struct trace *trace);
