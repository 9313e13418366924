/* When the monitor takes a reading: now and then, at a new high, and after a kill, within a share
 * of the processor's time. */
#pragma once

#include "live/scope.h"

/* The fraction of the time that goes to routine work. */
#define ROUTINE_SHARE 800

/* It starts zeroed, but for the first three. */
struct schedule {
    uint64_t start_time;
    uint64_t kills; /* the cgroup's count at the last reading */
    bool is_brief;  /* the recording may last only seconds, and no process asks for readings */

    bool wants_asking; /* the highest reading came unasked, perhaps with its buffers idle */
    bool is_cheap;     /* a reading, the last time */
    uint64_t next_routine, paid_until;
    uint64_t last_resident; /* at the last glance */
    uint64_t faulted;       /* at the last reading */
    uint64_t highest_total;
    unsigned idle_faults;   /* readings in a row with no new high, each of which doubles the step */
    struct glance highest;  /* at a reading */
    uint64_t highest_asked; /* the resident size at the last unasked high, or asked reading */
    uint64_t level, level_since; /* see schedule_is_plateau */
    uint64_t plateau;            /* the level at the last reading of one */
};

bool schedule_is_due(const struct schedule *schedule, const struct scope *scope,
                     struct glance glance, bool is_asked);

/* Whether several processes have stopped growing, well above where they last did. Their models are
 * then loaded, and shared if they ever will be, so a reading should look for duplicates. */
bool schedule_is_plateau(const struct schedule *schedule, const struct scope *scope);

/* Notes a reading that took `cost` nanoseconds of processor time. Returns whether it was a new high
 * that no process had asked to be read. */
bool schedule_note_reading(struct schedule *schedule, struct glance glance, uint64_t total,
                           bool is_asked, uint64_t cost);

/* Notes a glance likewise, and returns the pause before the next. */
uint64_t schedule_note_glance(struct schedule *schedule, struct glance glance, uint64_t cost);
