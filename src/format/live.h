/* The page through which `tarn top` reads a running process's counters.
 *
 * It is a System V segment, private to its owner and marked for removal as soon as it exists. So it
 * needs no descriptor, no file and no right to trace, and it goes with its process however that
 * ends. Its size is what tells it from other programs' segments, and stays. */
#pragma once

#include "router/counters.h"

#define LIVE_SEGMENT_SIZE 3989
#define LIVE_MAGIC UINT64_C(0x3176696c6e726174) /* "tarnliv1" */

struct live_page {
    uint64_t magic;
    uint64_t sequence; /* odd while the counters change */
    struct counters counters;
};
