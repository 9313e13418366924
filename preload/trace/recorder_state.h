/* What the recorder's two halves share: events in recorder.c, and snapshots in snapshots.c. */
#pragma once

#include "os/lock.h"
#include "trace/live_table.h"
#include "trace/recorder.h"

struct recorder {
    struct lock lock;    /* guards the rest */
    const char *control; /* NULL unless this process may record; also read without the lock */
    const struct options *options;
    struct recording_header header;
    struct recorder_workspace workspace;

    bool in_sync;          /* the file has every event since its last snapshot */
    bool snapshot_fits;    /* so far, while one is written */
    bool has_only_buffers; /* since nothing else fitted in the window */
    bool has_router;       /* which lists its own buffers in it */
    uint64_t event_time;   /* of the last event */
    uint64_t next_sample_time;
    uint64_t page_zero; /* the address that the last buffer's page counted from */
    pid_t event_thread;
    struct live_table live;
    int error; /* that it gave up for */
};

extern HIDDEN struct recorder recorder;

/* Nanoseconds since the process's time 0. */
uint64_t recorder_now(void);

/* Ends the recording, for the cause in errno. */
void recorder_give_up(void);

void recorder_write_late_type(const struct live *live);

/* Drops an allocation without an event. */
void recorder_forget(struct live *live);
