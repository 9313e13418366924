/* What is known of a set of processes, which every pass, finding and writer draws on. It starts
 * zeroed. Its memory follows the number of sites, types and allocations live at once, never the
 * number of events. */
#pragma once

#include "live/history.h"
#include "model/account.h"
#include "model/cycles.h"
#include "model/devices.h"
#include "model/domains.h"
#include "model/holdings.h"
#include "model/objects.h"
#include "model/observer.h"
#include "router/staleness.h"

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

/* The parts of a process's resident size. */
enum resident_part {
    PART_LIVE,
    PART_IDLE,
    PART_UNROUTED, /* small blocks, stacks, and what the program maps itself */
    PART_FILES,
    PART_COUNT
};

struct resident {
    uint64_t bytes; /* 0 if there was no sample */
    uint64_t time;
    uint64_t parts[PART_COUNT];
    bool all_touched; /* the whole footprint can have been resident */
};

/* The last call of malloc or mmap that failed for lack of memory. */
struct refusal {
    uint64_t count; /* of all */
    uint64_t size, time;
    uint64_t gets_before;
    const struct site *site;
};

struct process {
    char *file;
    char *damage;     /* or NULL */
    size_t container; /* pids and times can be compared only where this is the same */
    struct recording_header header;
    enum ending ending;
    ARRAY(char *) command;
    uint64_t threshold;
    uint64_t limit;
    uint64_t needed_limit; /* the least without spills, from a replay; 0 if none spilled */
    ARRAY(struct adapter) adapters;
    struct {
        bool exists;
        bool matched;
        enum staleness staleness;
        uint64_t reserve;
        uint64_t expect;
    } plan;

    uint64_t events;     /* that were read */
    uint64_t first_time; /* nanoseconds since the process's time 0 */
    uint64_t last_time;
    uint64_t peak_time;
    bool has_gaps; /* events are missing: a pause, or a window that moved on */
    struct counters counters;
    struct cycles cycles;
    struct resident resident; /* at the largest sample */
    uint64_t peak_resident;   /* the kernel's high-water mark, at the last sample */
    uint64_t shared_bytes;    /* with its parent and siblings, by the end */
    uint64_t minor_faults;
    uint64_t major_faults;
    struct refusal refusal;
    ARRAY(struct device_use) devices;
    struct cycles device_cycles; /* among the allocations on those */
    struct holdings holdings;    /* none unless the model had readings */
};

struct releases {
    uint64_t count; /* of those that gave something back */
    uint64_t bytes;
};

struct model {
    struct counters counters; /* summed over the processes */
    uint64_t route_bytes[ROUTE_COUNT];
    struct releases releases[RELEASE_OTHER + 1];
    ARRAY(struct process) processes;
    struct sites sites;
    struct types types;
    struct objects objects;
    struct domains domains;
    size_t skipped_files;
    size_t last_container; /* that of the next process too; each one's processes come together */

    struct readings readings; /* these two come before the processes, if at all */
    struct moments moments;
    struct history history; /* empty without a window */
    struct account account;
    struct device_accounts devices;
    bool is_read_again; /* see passes/second_pass.h */
    bool is_live;       /* its one reading is of this moment, and processes may have no recording */
};

extern const char *const ENDING_NAMES[];
extern const char *const RELEASE_CAUSE_NAMES[RELEASE_OTHER + 1];
extern const char *const ROUTE_NAMES[ROUTE_COUNT];
extern const char *const PART_KEYS[PART_COUNT];

void model_free(struct model *model);

/* Whether tarn placed the process's buffers, so that routes and footprint mean something. */
static inline bool process_was_routed(const struct process *process)
{
    return (process->header.flags & (RECORDING_OBSERVED | RECORDING_GUARDED)) == 0;
}
