/* Finds the running tarn processes that this user may see, and reads their counters. */
#pragma once

#include <sys/types.h>

#include "router/counters.h"
#include "util/memory.h"

struct live_process {
    pid_t pid;
    char command[128]; /* any bytes */
    char title[512];   /* the same for a table, and cut later */
    uint64_t resident_bytes;
    struct counters counters;
};

struct process_list {
    ARRAY(struct live_process) processes; /* the biggest footprint first */
    uint64_t time;                        /* monotonic nanoseconds */
};

/* Replaces what the list held; it starts zeroed. With any `pids`, it takes only those. */
void process_list_read(struct process_list *list, const pid_t *pids, size_t pid_count);

const struct live_process *process_list_find(const struct process_list *list, pid_t pid);
