/* One look at processes that run: their cgroups, what each shows of tarn, and a reading. */
#pragma once

#include "live/presence.h"
#include "live/process_list.h"
#include "live/scope.h"

enum involvement {
    TARN_ABSENT,
    TARN_RUNNING,
    TARN_RECORDING,
    TARN_UNREADABLE, /* for lack of the right */
    INVOLVEMENT_COUNT
};

struct surveyed {
    struct live_process live; /* with no counters unless `has_counters` */
    bool has_counters;
    struct presence presence;
    enum involvement involvement;
    uint64_t proportional_bytes; /* 0 if it was not read */
};

struct survey {
    ARRAY(struct cgroup_state) cgroups; /* those that can be read */
    ARRAY(struct surveyed) processes;   /* the largest first, without the caller */
    bool is_near_limit;                 /* so the reading has only the container's figures */
    char *root;                         /* of the largest one that records, or NULL */
};

/* Of the scope's members. The reading is the caller's to free, or NULL for none. */
struct survey survey_take(struct scope *scope, struct reading *reading);

size_t survey_count(const struct survey *survey, enum involvement involvement);
void survey_free(struct survey *survey);

/* Makes the caller the first to go when memory runs out, and, under a limit, lets it allocate no
 * more than half of what is free. Returns that bound, or 0. */
uint64_t survey_give_way(void);
