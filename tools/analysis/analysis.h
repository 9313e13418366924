/* The one pass over recordings that every writer draws on. Its memory follows the number of sites,
 * types and buffers live at once, never the number of events. It opens no file and prints nothing.
 */
#pragma once

#include "analysis/observer.h"

enum ending {
    ENDING_UNKNOWN, /* a signal or _exit, or it is still running */
    ENDING_EXIT,
    ENDING_EXEC
};

struct adapter {
    char *name;
    char *note; /* the build that it recognised, or else what was missing */
    bool active;
};

struct process {
    char *file;
    char *damage; /* or NULL */
    struct recording_header header;
    enum ending ending;
    ARRAY(char *) command;
    uint64_t threshold;
    uint64_t limit;
    ARRAY(struct adapter) adapters;

    uint64_t first_time; /* nanoseconds since the process's time 0 */
    uint64_t last_time;
    uint64_t peak_time;
    bool has_gaps; /* events are missing: a pause, or a window that moved on */
    struct counters counters;
};

struct releases {
    uint64_t count; /* of those that gave something back */
    uint64_t bytes;
};

struct analysis {
    struct counters counters; /* summed over the processes */
    uint64_t route_bytes[ROUTE_COUNT];
    struct releases releases[RELEASE_OTHER + 1];
    ARRAY(struct process) processes;
    struct sites sites;
    struct types types;
    size_t skipped_files;
    struct observer observer; /* optional; set it before reading */
};

extern const char *const ENDING_NAMES[];
extern const char *const RELEASE_CAUSE_NAMES[RELEASE_OTHER + 1];

/* Reads one process into an analysis, which starts zeroed. */
void analysis_add(struct analysis *analysis, struct reader *reader);

void analysis_free(struct analysis *analysis);

/* How many processes have any of these recording flags. */
size_t analysis_count_flagged(const struct analysis *analysis, uint32_t flags);

/* How many have a file that was cut or damaged. */
size_t analysis_count_damaged(const struct analysis *analysis);
