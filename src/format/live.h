/* The page through which `tarn top` reads a running process's counters.
 *
 * It is a System V segment, private to its owner and marked for removal as soon as it exists. So it
 * needs no descriptor, no file and no right to trace, and it goes with its process however that
 * ends. Its size is what tells it from other programs' segments, and stays. */
#pragma once

#include "format/attach.h"
#include "format/devices.h"
#include "router/counters.h"

#define LIVE_SEGMENT_SIZE 3989
#define LIVE_MAGIC UINT64_C(0x3176696c6e726174) /* "tarnliv1" */

/* Where the buffers lie, so that their resident pages can be told from others. */
struct live_workspace {
    uint64_t base, range; /* the private jemalloc's range follows, and is as long */
    uint64_t own_base;    /* a forked process has what lies below from its parent */
};

struct live_page {
    uint64_t magic;
    uint64_t sequence; /* odd while the counters change */
    struct counters counters;
    struct live_workspace workspace; /* all 0 if nothing is routed */
    struct attach_box attach;
    struct live_device devices[MOST_DEVICES]; /* each may be read halfway through a change */
};

_Static_assert(sizeof(struct live_page) <= LIVE_SEGMENT_SIZE, "the page must fit");
