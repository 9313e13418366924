#include "trace/recorder.h"

#include <errno.h>

#include "os/log.h"
#include "os/sys.h"
#include "process/settings.h"
#include "router/snapshot.h"
#include "stack/unwind.h"
#include "trace/definitions.h"
#include "trace/file.h"
#include "trace/notes.h"
#include "trace/view.h"

#define COMMAND_MAX_SIZE 1024
#define SAMPLE_INTERVAL (20 * NS_PER_MS)

/* A segment ends when less than this is left, which nearly every event and its definitions fit in.
 * One that does not is lost, and the next snapshot says so. */
#define SEGMENT_SLACK (4 * KIB)

static const char *control; /* NULL unless this process may record; also read without the lock */
static bool is_forked;
static uint64_t time_zero;
static uint64_t wall_clock_zero;

static bool in_sync;        /* the file has every event since its last snapshot */
static bool snapshot_fits;  /* so far, while one is written */
static uint64_t event_time; /* of the last event */
static uint64_t next_sample_time;
static pid_t event_thread;
static THREAD_LOCAL pid_t own_thread; /* 0 until asked for */

/* The mark that opened this thread's cycle while there was no file to write it to. */
static THREAD_LOCAL struct {
    bool waiting;
    enum mark_edge edge;
    enum mark_origin origin;
    char label[MARK_MAX_LABEL];
} early_mark;

uint64_t recorder_time(void)
{
    return sys_now() - time_zero;
}

bool recorder_is_on(void)
{
    const char *state = LOAD(control);
    return state != NULL && LOAD(*state) == CONTROL_STARTED;
}

void recorder_drain(void)
{
    view_serve();
}

static void give_up(void)
{
    const char *cause =
        errno == ENOBUFS ? "the window is too small for the live buffers" : error_text(errno);
    if (file_exists())
        log_line("%s ends here: %s; the program runs on", file_path(), cause);
    else
        log_line("cannot record into %s: %s; the program runs on", settings.options.record, cause);
    file_add_flags(RECORDING_CUT_SHORT);
    file_trim();
    file_forget();
    in_sync = false;
    STORE(control, NULL);
}

static bool create_file(const struct router *router)
{
    struct recording_header header = {
        .version = RECORDING_VERSION,
        .flags = (settings.options.observe ? RECORDING_OBSERVED : 0) |
                 (settings.options.guard ? RECORDING_GUARDED : 0) |
                 (is_forked ? RECORDING_FORKED : 0) |
                 (unwind_is_available() ? 0 : RECORDING_NO_STACKS),
        .pid = (uint32_t)getpid(),
        .parent_pid = (uint32_t)getppid(),
        .wall_clock = wall_clock_zero,
        .monotonic_clock = time_zero,
        .page_size = router->workspace.backing.page_size,
        .huge_page_size = router->workspace.backing.huge_page_size,
    };
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    definitions_reset();
    return file_create(settings.options.record, &header, settings.options.window);
}

static bool write_start(const struct router *router, bool continues)
{
    static char text[RECORD_MAX_TAIL];
    struct slice command = sys_read_file("/proc/self/cmdline", text, COMMAND_MAX_SIZE);
    if (command.length != 0)
        text[command.length - 1] = '\0';
    const struct options *options = &router->options;
    event_time = recorder_time();
    event_thread = 0;
    struct record start = {
        .kind = RECORD_START,
        .start = {event_time, continues, options->threshold, options->reserve, options->limit,
                  options->decay, options->small},
        .tail = (const uint8_t *)command.data,
        .tail_size = command.length,
    };
    if (!file_append(&start))
        return false;
    if (router->plan == NULL)
        return true;
    struct text plan = TEXT_OVER(text);
    plan_format(router->plan, &plan);
    return file_append(
        &(struct record){.kind = RECORD_PLAN, .tail = (uint8_t *)text, .tail_size = plan.length});
}

static void write_snapshot_record(struct record *record, const struct buffer *buffer)
{
    if (!snapshot_fits)
        return;
    uint32_t type = buffer != NULL ? definitions_intern_type(&buffer->entry->type) : 0;
    uint32_t stack = 0;
    if (record->kind == RECORD_LIVE && buffer != NULL) {
        stack = buffer->note.stack;
        record->live.stack = stack;
        record->live.type = type;
        record->live.route = buffer->note.route;
        record->live.time = buffer->note.time;
    } else if (record->kind == RECORD_IDLE) {
        record->idle.type = type;
    }
    snapshot_fits =
        definitions_write_stack(stack) && definitions_write_type(type) && file_append(record);
}

static bool write_snapshot(const struct router *router)
{
    bool continues = in_sync;
    bool is_window = settings.options.window != 0;
    if (!file_exists()) {
        if (!create_file(router))
            return false;
    } else if (is_window) {
        file_next_segment();
        definitions_reset();
    }
    snapshot_fits = write_start(router, continues);
    snapshot_take(router, write_snapshot_record);
    if (!snapshot_fits || !notes_write(true))
        return false;
    file_publish();
    /* Else the window would hold little but snapshots. */
    errno = ENOBUFS;
    return file_segment_left() > SEGMENT_SLACK + file_segment_size() / 8;
}

static void write_event(struct record *event, uint32_t stack, uint32_t type);

static void write_late_type(const struct buffer *buffer)
{
    uint32_t type = buffer->note.late_type;
    if (in_sync && type != 0 && !buffer->idle)
        write_event(&(struct record){.kind = RECORD_RETYPE, .retype = {0, buffer->slot, type}}, 0,
                    type);
}

void recorder_retype(struct buffer *buffer, const struct tarn_type *type)
{
    buffer->note.late_type = in_sync ? definitions_intern_type(type) & 0xffffff : 0;
    write_late_type(buffer);
}

void recorder_snapshot(const struct router *router)
{
    if (control == NULL)
        return;
    in_sync = write_snapshot(router);
    if (!in_sync)
        give_up();
    /* A snapshot holds only what the router knows. */
    for (const struct buffer *buffer = router->workspace.buffers; buffer != NULL && in_sync;
         buffer = buffer->hh.next)
        write_late_type(buffer);
}

bool recorder_wants_snapshot(bool may_create_file)
{
    if (!recorder_is_on()) {
        in_sync = false;
        return false;
    }
    return in_sync ? file_segment_left() < SEGMENT_SLACK : may_create_file || file_exists();
}

static void start_clock(void)
{
    time_zero = sys_now();
    wall_clock_zero = sys_wall_clock();
    next_sample_time = 0;
}

void recorder_init(const struct router *router)
{
    start_clock();
    if (settings.options.record == NULL)
        return;
    STORE(control, file_map_control(settings.options.record, !settings.options.paused));
    if (settings.is_first && control == NULL)
        give_up();
    else if (settings.is_first)
        recorder_snapshot(router);
}

void recorder_after_fork_in_child(void)
{
    view_after_fork_in_child();
    file_forget();
    start_clock();
    is_forked = true;
    in_sync = false;
    own_thread = 0;
    early_mark.waiting = false;
}

void recorder_finish(void)
{
    file_add_flags(RECORDING_EXITED);
    file_trim();
}

static bool write_thread(void)
{
    if (own_thread == 0)
        own_thread = sys_thread_id();
    if (own_thread == event_thread)
        return true;
    event_thread = own_thread;
    return file_append(&(struct record){.kind = RECORD_THREAD, .thread = {(uint64_t)own_thread}});
}

static void publish(bool appended)
{
    if (appended)
        file_publish();
    else if (errno == ENOBUFS)
        in_sync = false;
    else
        give_up();
}

/* Fills in the delay, which every event starts with. */
static void write_event(struct record *event, uint32_t stack, uint32_t type)
{
    uint64_t now = recorder_time();
    event->fields[0] = now - event_time;
    event_time = now;
    publish(definitions_write_stack(stack) && definitions_write_type(type) && write_thread() &&
            file_append(event));
}

void recorder_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    early_mark.waiting = !file_exists() && edge != MARK_END;
    if (early_mark.waiting) {
        early_mark.edge = edge;
        early_mark.origin = origin;
        memset(early_mark.label, 0, sizeof early_mark.label);
        memcpy(early_mark.label, label, strnlen(label, MARK_MAX_LABEL));
    }
    if (!in_sync)
        return;
    struct record event = {.kind = RECORD_MARK, .mark = {0, edge, origin}};
    event.tail = (const uint8_t *)label;
    event.tail_size = strnlen(label, MARK_MAX_LABEL);
    write_event(&event, 0, 0);
}

void recorder_note_adapter(const char *name, bool active, const char *detail)
{
    notes_set(name, active, detail);
    if (in_sync)
        publish(notes_write(false));
}

void recorder_get(const struct router *router, const struct grant *grant, unsigned flags,
                  const struct buffer *from, size_t fresh, const struct stack *stack)
{
    struct buffer *buffer = grant->buffer;
    buffer->note = (struct buffer_note){.route = (uint8_t)grant->route};
    if (in_sync && early_mark.waiting)
        recorder_mark(early_mark.edge, early_mark.origin, early_mark.label);
    if (!in_sync)
        return;
    const struct reusing *workspace = &router->workspace;
    uint32_t type = definitions_intern_type(&buffer->entry->type);
    buffer->note.stack = definitions_stack_id(stack);
    struct record event = {.kind = RECORD_GET};
    event.get.slot = buffer->slot;
    event.get.size = buffer->size;
    event.get.route = grant->route;
    event.get.stack = buffer->note.stack;
    event.get.page = reusing_offset_of(workspace, buffer) / workspace->backing.page_size;
    event.get.type = type;
    event.get.flags = flags | grant->flags;
    event.get.fresh = fresh;
    event.get.alignment = buffer->entry->type.alignment;
    event.get.from = from != NULL ? from->slot + 1 : 0;
    write_event(&event, buffer->note.stack, type);
    buffer->note.time = event_time;
}

void recorder_reclaim(uint32_t slot, size_t dropped, bool in_place, const struct stack *stack)
{
    if (!in_sync)
        return;
    uint32_t id = definitions_stack_id(stack);
    write_event(
        &(struct record){.kind = RECORD_RECLAIM, .reclaim = {0, slot, id, dropped, in_place}}, id,
        0);
}

void recorder_release(enum release_cause cause, uint64_t argument, size_t bytes,
                      const struct stack *stack)
{
    if (!in_sync)
        return;
    uint32_t id = definitions_stack_id(stack);
    write_event(
        &(struct record){.kind = RECORD_RELEASE, .release = {0, cause, bytes, argument, id}}, id,
        0);
}

void recorder_warm(size_t allowed, size_t fresh)
{
    if (in_sync)
        write_event(&(struct record){.kind = RECORD_WARM, .warm = {0, allowed, fresh}}, 0, 0);
}

void recorder_use(const struct link_object *object, const struct link_use *use,
                  const struct stack *stack)
{
    if (in_sync && early_mark.waiting)
        recorder_mark(early_mark.edge, early_mark.origin, early_mark.label);
    if (!in_sync)
        return;
    uint32_t id = definitions_stack_id(stack);
    struct record event = {
        .kind = RECORD_USE,
        .use = {0, 0, use->action, id, 0, use->size, use->demand, use->capacity, use->lent,
                use->reserved, use->growths, use->spills, use->spilled},
    };
    if (!definitions_write_object(object, &event.use.object) ||
        !definitions_write_pool_type(use->type, &event.use.type))
        publish(false);
    else if (event.use.object != 0)
        write_event(&event, id, 0);
}

bool recorder_claim_sample(void)
{
    if (!in_sync || event_time < next_sample_time)
        return false;
    next_sample_time = event_time + SAMPLE_INTERVAL;
    return true;
}

void recorder_sample(struct record *sample)
{
    if (in_sync && recorder_is_on())
        write_event(sample, 0, 0);
}
