/* What the kernel says of the memory of some processes, and of their container, at one moment. It
 * takes nothing from the processes themselves. All sizes are proportional, as in PSS: a page that
 * three processes map counts a third in each. Times are monotonic nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "format/live.h"
#include "util/memory.h"

enum area_kind {
    AREA_OTHER,
    AREA_HEAP, /* glibc's: the program break, or a thread's arena */
    AREA_STACK,
    AREA_STATIC, /* a library's or the program's zeroed data */
    AREA_TARN,   /* tarn's own tables */
    AREA_SHARED, /* MAP_SHARED, of no file */
    AREA_KIND_COUNT
};

/* An anonymous mapping that has resident pages. */
struct area {
    uint64_t start, size;
    uint64_t kind;
    uint64_t file; /* of an AREA_STATIC: its place in the reading's list */
};

/* Resident pages within one area, taken to be spread evenly. */
struct page_run {
    uint64_t start, size;
    uint64_t exclusive; /* the bytes that no other process maps */
    uint64_t shared;    /* this process's part of the rest */
};

/* The kernel tells a start only to a clock tick. */
#define START_PRECISION (20 * UINT64_C(1000000))

/* The GPUs that a process has used. */
struct live_devices {
    size_t count;
    struct live_device all[MOST_DEVICES];
};

/* A whole GPU, as its driver sees it. */
struct device_reading {
    struct device_bus bus;
    uint64_t capacity, used;
    uint64_t is_own; /* 1 if the driver names one of the processes among its users */
};

/* From a running process's live page. A reading's file does not keep it. */
struct tarn_reading {
    struct live_workspace workspace;
    uint64_t live, footprint;
    bool has_spills;
    struct live_devices devices;
};

struct process_reading {
    char *name;
    uint64_t pid, parent;
    uint64_t started; /* at most START_PRECISION too early */
    uint64_t time;    /* at which its pages were read */
    uint64_t bytes;   /* its PSS */
    uint64_t peak_resident, page_tables;
    bool is_forked;              /* and has not called exec since */
    bool is_reader;              /* it is tarn itself */
    ARRAY(struct area) areas;    /* by address */
    ARRAY(struct page_run) runs; /* likewise */
    struct tarn_reading tarn;
};

enum file_kind {
    FILE_DATA,
    FILE_CODE,
    FILE_SHARED_MEMORY,
    FILE_KIND_COUNT
};

/* Summed over the processes. */
struct file_reading {
    char *path;
    uint64_t kind;
    uint64_t mapped;     /* pages of the file */
    uint64_t resident;   /* the same, with shared pages counted in full in each process */
    uint64_t written;    /* private copies of them */
    uint64_t stored;     /* in a container: all its pages that are in memory, mapped or not */
    uint64_t misaligned; /* of a safetensors file: its tensors that are not aligned, in full */
};

/* A cgroup's charge. All zero if the processes have no container of their own. */
struct container_reading {
    uint64_t total, peak;
    uint64_t limit; /* 0 for none */
    uint64_t anonymous;
    uint64_t cache;  /* pages of files, with the next two */
    uint64_t mapped; /* shared memory too */
    uint64_t shared_memory;
    uint64_t kernel, sockets;
};

struct reading {
    uint64_t time, end_time;
    uint64_t kills;      /* for lack of memory, in the caller's cgroup since the last reading */
    uint64_t kill_limit; /* that cgroup's limit if there were any; 0 if it has none */
    uint64_t is_last;    /* 1 once the command has ended */
    uint64_t duplicates; /* see live/duplicates.h; as last measured, or 0 */
    char *settings;      /* "NAME=VALUE " for each variable that findings advise on; or NULL */
    struct container_reading container;
    ARRAY(struct process_reading) processes;
    ARRAY(struct file_reading) files;
    ARRAY(struct device_reading) devices; /* those in use; see live/nvml.h */
    uint64_t device_time;
};

struct readings {
    ARRAY(struct reading) all; /* by time */
};

/* The container's charge, or else the sum of the processes. */
uint64_t reading_total(const struct reading *reading);

/* What the processes would have besides, if each had its own copy of what --share stores. */
uint64_t reading_saved(const struct reading *reading);

/* Finds or adds the file, and returns its place. */
size_t reading_add_file(struct reading *reading, const char *path);

const struct process_reading *reading_find(const struct reading *reading, uint64_t pid);

void reading_free(struct reading *reading);
void readings_free(struct readings *readings);
