/* The JSON file of --stats. All of a command's processes map it and add to its numbers in place, so
 * it is whole and current however they end, and needs nobody to gather it. The heap's lock guards
 * it, unless told otherwise. */
#pragma once

#include "os/sys.h"
#include "router/counters.h"

/* All zero is no file. */
struct stats_file {
    bool is_mapped; /* also read without the lock */
    bool is_stream;
    bool is_first; /* this is the command's first process */
    bool is_staged;
    char *mapped;
    const char *pattern; /* the path, which may hold %p */
    const char *run;     /* names the command's run */
    struct counters published;
    struct stats_document {
        char text[1024];
        size_t size;
        size_t number_at[COUNTER_COUNT];
    } blank;
    char staged[1024];
    char path[PATH_MAX];
};

/* The texts must last. `pattern` may be NULL. */
void stats_file_init(struct stats_file *file, const char *pattern, const char *run, bool is_first);
void stats_file_after_fork_in_child(struct stats_file *file);

static inline bool stats_file_is_mapped(const struct stats_file *file)
{
    return __builtin_expect(LOAD(file->is_mapped), false);
}

/* These two are for a mapped file. The first comes before the lock, and gives up a file that was
 * emptied. The second adds what changed since the last call. */
void stats_file_verify(struct stats_file *file);
void stats_file_write(struct stats_file *file, const struct counters *counters);

/* Ends a write that a signal has interrupted for good. */
void stats_file_complete(struct stats_file *file);

/* Without the lock. A pipe or a device cannot be mapped; each process appends an object at exit. */
void stats_file_finish(struct stats_file *file, const struct counters *counters);
