/* The recorder's snapshots: all that is live, at the head of a segment and after a pause. */
#include <errno.h>

#include "os/log.h"
#include "proc/cgroup.h"
#include "router/snapshot.h"
#include "trace/definitions.h"
#include "trace/file.h"
#include "trace/recorder_state.h"

#define COMMAND_MAX_SIZE 1024

/* A segment ends when less than this is left, which nearly every event and its definitions fit in.
 * One that does not is lost, and the next snapshot says so. */
#define SEGMENT_SLACK (4 * KIB)

bool recorder_wants_snapshot(bool may_create_file)
{
    if (!recorder_is_on())
        return false;
    return recorder.in_sync ? !file_has_room(SEGMENT_SLACK) : may_create_file || file_exists();
}

static bool open_segment(void)
{
    if (file_exists() && recorder.options->window == 0)
        return true;
    definitions_reset();
    if (file_exists()) {
        file_next_segment();
        return true;
    }
    recorder.header.pid = (uint32_t)getpid();
    recorder.header.parent_pid = (uint32_t)getppid();
    return file_create(recorder.options->record, &recorder.header, recorder.options->window);
}

static bool write_start(const struct router *router)
{
    const struct options *options = router != NULL ? &router->options : recorder.options;
    static char text[RECORD_MAX_TAIL];
    static struct cgroup cgroup;
    cgroup.root = "";
    uint64_t container = cgroup_identity(&cgroup);
    struct slice command = proc_read_file("/proc/self/cmdline", text, COMMAND_MAX_SIZE);
    if (command.length != 0)
        text[command.length - 1] = '\0';
    recorder.event_time = recorder_now();
    recorder.event_thread = 0;
    recorder.page_zero = 0;
    struct record start = {
        .kind = RECORD_START,
        .start = {recorder.event_time, recorder.in_sync, options->threshold, options->reserve,
                  router != NULL ? options->limit : 0, options->decay, options->small,
                  recorder.workspace.base, recorder.workspace.range, container,
                  recorder.workspace.inherited},
        .tail = (const uint8_t *)command.data,
        .tail_size = command.length,
    };
    if (!file_append(&start))
        return false;
    if (router == NULL || router->plan == NULL)
        return true;
    struct text lines = TEXT_OVER(text);
    plan_format(router->plan, &lines);
    return file_append(
        &(struct record){.kind = RECORD_PLAN, .tail = (uint8_t *)text, .tail_size = lines.length});
}

/* The record has what only the router knows. */
static bool write_live(struct record *record, struct live *live)
{
    record->live.slot = live->slot;
    record->live.size = live->size;
    record->live.route = live->route;
    record->live.stack = live->stack;
    record->live.type = definitions_type_id(&live->type);
    record->live.time = live->time;
    record->live.alignment = live->type.alignment;
    record->live.spilled |= live->route == ROUTE_SPILL;
    record->live.domain = live->key.domain;
    record->live.weight = live->weight;
    record->live.parent = live_parent(live);
    record->live.address = live->key.id;
    record->live.label = live->label;
    return definitions_write(live->stack, record->live.type, live->key.domain) &&
           definitions_write_name(live->label) && file_append(record);
}

static bool write_from_router(struct record *record, const struct buffer *buffer)
{
    if (record->kind == RECORD_IDLE) {
        record->idle.type = definitions_type_id(&buffer->entry->type);
        return definitions_write(0, record->idle.type, 0) && file_append(record);
    }
    if (record->kind == RECORD_LIVE) {
        struct allocation_id key = {DOMAIN_OF_BUFFERS, (uintptr_t)buffer->data};
        struct live *live = live_table_find(&recorder.live, key);
        return live == NULL || write_live(record, live);
    }
    for (struct live *live = recorder.live.all; record->kind == RECORD_STATE && live != NULL;
         live = live->hh.next) {
        if ((live->key.domain != DOMAIN_OF_BUFFERS || !recorder.has_router) &&
            !write_live(&(struct record){.kind = RECORD_LIVE}, live))
            return false;
    }
    return file_append(record);
}

static void add_to_snapshot(struct record *record, const struct buffer *buffer)
{
    recorder.snapshot_fits = recorder.snapshot_fits && write_from_router(record, buffer);
}

static void write_snapshot(const struct router *router, const struct counters *counters)
{
    recorder.has_router = router != NULL;
    recorder.snapshot_fits = open_segment() && write_start(router);
    struct record state = {.kind = RECORD_STATE, .state = {counters->of[COUNTER_FOOTPRINT_BYTES]}};
    if (router != NULL)
        snapshot_take(router, add_to_snapshot);
    else
        add_to_snapshot(&state, NULL);
    recorder.in_sync = recorder.snapshot_fits && definitions_write_notes(true);
    if (recorder.in_sync)
        file_publish();
    for (const struct live *live = recorder.live.all; live != NULL; live = live->hh.next)
        recorder_write_late_type(live);
    /* Else the window would hold little but snapshots. */
    if (recorder.in_sync && !file_has_room(SEGMENT_SLACK + recorder.options->window / 32)) {
        errno = ENOBUFS;
        recorder.in_sync = false;
    }
}

/* Returns whether there were any. */
static bool keep_only_buffers(void)
{
    for (struct live *live = recorder.live.all, *next; live != NULL; live = next) {
        next = live->hh.next;
        if (live->key.domain != DOMAIN_OF_BUFFERS) {
            recorder_forget(live);
            recorder.has_only_buffers = true;
        }
    }
    return recorder.has_only_buffers;
}

void recorder_snapshot(const struct router *router, const struct counters *counters)
{
    if (!recorder_is_enabled())
        return;
    write_snapshot(router, counters);
    if (!recorder.in_sync && errno == ENOBUFS && !recorder.has_only_buffers &&
        keep_only_buffers()) {
        if ((recorder.header.flags & RECORDING_ATTACHED) == 0)
            log_line(
                "the window is too small for the live small blocks and mappings, so %s goes on "
                "with big buffers alone; a larger --window keeps them",
                file_path());
        recorder.header.flags |= RECORDING_ONLY_BUFFERS;
        file_add_flags(RECORDING_ONLY_BUFFERS);
        write_snapshot(router, counters);
    }
    if (!recorder.in_sync && recorder_is_enabled())
        recorder_give_up();
}
