/* Sorts the files that a command line names by container. Pids, clocks and cgroup paths repeat from
 * one container to the next, so they tell nothing. Each folder is apart from the others, and within
 * one, each process has recorded a number that only its container has. */
#pragma once

#include "live/reading.h"
#include "reader/folder.h"

struct fleet_member {
    char *name; /* its folder; with "#1", "#2"... in order of start if that holds several */
    ARRAY(char *) files;           /* followed by NULL */
    char *readings_folder;         /* NULL if only files were named */
    ARRAY(uint64_t) reading_times; /* if the folder holds several: those of this one's readings */
    bool shares_folder;
    uint64_t start; /* on the wall clock */
};

struct fleet {
    ARRAY(struct fleet_member) members; /* in the order of the operands */
    size_t skipped_files;
};

/* An operand is a folder, a file, or a member's name. It warns and fails as recordings_visit does.
 * The fleet starts zeroed, and is to be freed either way. */
bool fleet_find(struct fleet *fleet, char *const *operands);
void fleet_free(struct fleet *fleet);

const struct fleet_member *fleet_latest(const struct fleet *fleet);

void fleet_load_readings(const struct fleet_member *member, struct readings *readings);
