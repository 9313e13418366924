/* An event, cut down to what the search for cycles and their figures need. */
#pragma once

#include <stdint.h>

enum step_kind {
    STEP_GET,
    STEP_RECLAIM,
    STEP_RESIZE, /* the reclaim of a buffer that stays where it is */
    STEP_FORGET, /* a snapshot begins */
    STEP_HOLD,   /* a buffer of a snapshot */
    STEP_SAMPLE
};

struct step {
    uint64_t time;
    uint64_t size;  /* for a sample: the anonymous bytes that are not tarn's */
    uint64_t fresh; /* the footprint's rise; for a sample, the faults since the last */
    uint32_t site;  /* its number */
    uint32_t slot;
    uint32_t thread;
    uint8_t kind;
    uint8_t route;
};
