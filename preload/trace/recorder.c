#include "trace/recorder.h"

#include <errno.h>

#include "os/log.h"
#include "trace/definitions.h"
#include "trace/file.h"
#include "trace/process_sample.h"
#include "trace/recorder_state.h"

#define SAMPLE_INTERVAL (20 * NS_PER_MS)

struct recorder recorder;

THREAD_LOCAL bool recorder_is_mine;
static THREAD_LOCAL struct {
    pid_t id; /* 0 until asked for */
    bool takes_sample;

    /* The mark that opened this thread's cycle while there was no file to write it to. */
    bool has_early_mark;
    enum mark_edge edge;
    enum mark_origin origin;
    char label[MARK_MAX_LABEL];
} self;

bool recorder_is_enabled(void)
{
    return LOAD(recorder.control) != NULL;
}

bool recorder_is_on(void)
{
    const char *state = LOAD(recorder.control);
    return state != NULL && LOAD(*state) == CONTROL_STARTED;
}

bool recorder_has_file(void)
{
    return file_exists();
}

uint64_t recorder_live_bytes(void)
{
    return LOAD(recorder.live.bytes);
}

void recorder_lock(void)
{
    /* Set early and cleared late, for a signal handler's sake. */
    STORE(recorder_is_mine, true);
    lock_take(&recorder.lock);
    recorder.in_sync &= recorder_is_on();
}

void recorder_unlock(void)
{
    if (recorder.in_sync && recorder.event_time >= recorder.next_sample_time) {
        recorder.next_sample_time = recorder.event_time + SAMPLE_INTERVAL;
        self.takes_sample = true;
    }
    definitions_end_section();
    lock_drop(&recorder.lock);
    STORE(recorder_is_mine, false);
}

bool recorder_is_locked(void)
{
    return !lock_is_free(&recorder.lock);
}

uint64_t recorder_now(void)
{
    return sys_now() - recorder.header.monotonic_clock;
}

static void warn_of_failure(void)
{
    const char *cause =
        errno == ENOBUFS ? "the window is too small for the live buffers" : error_text(errno);
    if (file_exists())
        log_line("%s ends here: %s; the program runs on", file_path(), cause);
    else
        log_line("cannot record into %s: %s; the program runs on", recorder.options->record, cause);
}

void recorder_give_up(void)
{
    recorder.error = errno;
    /* Whoever attached is told instead, and the program's output stays its own. */
    if ((recorder.header.flags & RECORDING_ATTACHED) == 0)
        warn_of_failure();
    file_add_flags(RECORDING_CUT_SHORT);
    file_trim();
    file_forget();
    recorder.in_sync = false;
    STORE(recorder.control, NULL);
}

/* ---- Events ---- */

static void publish(bool appended)
{
    if (appended)
        file_publish();
    else if (errno == ENOBUFS)
        recorder.in_sync = false;
    else
        recorder_give_up();
}

static bool write_thread(void)
{
    if (self.id == 0)
        self.id = sys_thread_id();
    if (self.id == recorder.event_thread)
        return true;
    recorder.event_thread = self.id;
    return file_append(&(struct record){.kind = RECORD_THREAD, .thread = {(uint64_t)self.id}});
}

/* Fills in the delay, which every event starts with. */
static void write_event(struct record *event, uint64_t stack, uint64_t type, uint64_t domain)
{
    if (!recorder.in_sync)
        return;
    uint64_t time = recorder_now();
    event->fields[0] = time - recorder.event_time;
    recorder.event_time = time;
    publish(definitions_write(stack, type, domain) && write_thread() && file_append(event));
}

void recorder_write_late_type(const struct live *live)
{
    struct record event = {.kind = RECORD_RETYPE, .retype = {0, live->slot, live->late_type}};
    if (live->late_type != 0)
        write_event(&event, 0, live->late_type, 0);
}

static void write_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    struct record event = {.kind = RECORD_MARK, .mark = {0, edge, origin}};
    event.tail = (const uint8_t *)label;
    event.tail_size = strnlen(label, MARK_MAX_LABEL);
    self.has_early_mark = !file_exists() && edge != MARK_END;
    if (self.has_early_mark) {
        self.edge = edge;
        self.origin = origin;
        memcpy(memset(self.label, 0, sizeof self.label), label, event.tail_size);
    }
    write_event(&event, 0, 0, 0);
}

/* Returns whether the recording is in sync. */
static bool write_early_mark(void)
{
    if (recorder.in_sync && self.has_early_mark)
        write_mark(self.edge, self.origin, self.label);
    return recorder.in_sync;
}

void recorder_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    /* A server's mark makes the file, and comes inside the cycle that the program has opened. */
    if (origin >= MARK_BY_SERVER)
        write_early_mark();
    write_mark(edge, origin, label);
}

void recorder_forget(struct live *live)
{
    if (live->holds_stack)
        definitions_release_stack(live->stack);
    live_table_remove(&recorder.live, live);
}

/* Most buffers go by their page alone, which is shorter. */
static uint64_t address_of(const struct allocation *allocation)
{
    uint64_t address = allocation->key.id;
    if (allocation->key.domain != DOMAIN_OF_BUFFERS)
        return address;
    uint64_t last = recorder.page_zero;
    recorder.page_zero = address - allocation->routing.page * recorder.header.page_size;
    return recorder.page_zero != last ? address : 0;
}

/* It has a stack and a time even without a file, which a later snapshot may list it in. */
static void add(const struct allocation *allocation, uint32_t stack)
{
    const struct routing *routing = &allocation->routing;
    if (recorder.has_only_buffers && allocation->key.domain != DOMAIN_OF_BUFFERS)
        return;
    bool is_written = write_early_mark();
    recorder_free(allocation->key, NULL, 0, false);
    struct live *live = recorder_is_enabled() ? live_table_add(&recorder.live, allocation) : NULL;
    if (live == NULL && recorder_is_enabled())
        recorder_give_up();
    if (live == NULL)
        return;
    bool needs_copy = !is_written || recorder.options->window != 0;
    live->holds_stack = needs_copy && definitions_hold_stack(stack);
    live->stack = live->holds_stack || !needs_copy ? stack : 0;
    live->label =
        allocation->label == NULL
            ? 0
            : definitions_name_id((struct record){.kind = RECORD_LABEL}, allocation->label);
    if (!is_written) {
        live->time = recorder_is_on() ? recorder_now() : 0;
        return;
    }

    const struct live *from =
        live_table_find(&recorder.live, (struct allocation_id){0, (uintptr_t)routing->from});
    uint32_t type = definitions_type_id(&live->type);
    struct record event = {.kind = RECORD_GET,
                           .get = {0, live->slot, live->size, routing->route, live->stack,
                                   routing->page, type, routing->flags, routing->fresh,
                                   live->type.alignment, from != NULL ? from->slot + 1 : 0,
                                   live->key.domain, live->weight, live_parent(live),
                                   address_of(allocation), live->label}};
    if (!definitions_write_name(live->label))
        publish(false);
    write_event(&event, live->stack, type, live->key.domain);
    live->time = recorder.event_time;
    live->late_type = definitions_type_id(routing->late_type);
    recorder_write_late_type(live);
}

void recorder_allocation(const struct allocation *allocation)
{
    add(allocation, definitions_stack_id(allocation->stack));
}

bool recorder_free(struct allocation_id key, const struct stack *stack, size_t dropped,
                   bool in_place)
{
    struct live *live = live_table_find(&recorder.live, key);
    if (live == NULL)
        return false;
    uint32_t id = definitions_stack_id(stack);
    struct record event = {.kind = RECORD_RECLAIM,
                           .reclaim = {0, live->slot, id, dropped, in_place}};
    write_event(&event, id, 0, 0);
    recorder_forget(live);
    return true;
}

bool recorder_free_range(uintptr_t start, size_t size)
{
    bool found = false;
    for (const struct live *live;
         (live = live_table_find_range(&recorder.live, start, start + size)) != NULL;
         found = true) {
        struct allocation_id key = live->key;
        uint32_t stack = live->stack;
        uintptr_t rests[2][2] = {{key.id, start}, {start + size, key.id + live->size}};
        bool holds_stack = definitions_hold_stack(stack);
        recorder_free(key, NULL, 0, false);
        for (size_t side = 0; side < COUNT_OF(rests); side++) {
            if (rests[side][0] < rests[side][1])
                add(&(struct allocation){.key = {key.domain, rests[side][0]},
                                         .size = rests[side][1] - rests[side][0],
                                         .is_range = true,
                                         .routing.flags = GET_IN_PLACE},
                    stack);
        }
        if (holds_stack)
            definitions_release_stack(stack);
    }
    return found;
}

bool recorder_knows(struct allocation_id key)
{
    return live_table_find(&recorder.live, key) != NULL;
}

uint64_t recorder_weight_of(struct allocation_id key)
{
    const struct live *live = live_table_find(&recorder.live, key);
    return live != NULL ? live_bytes(live) : 0;
}

void recorder_event(struct record event, const struct stack *stack)
{
    uint32_t id = definitions_stack_id(stack);
    if (event.kind == RECORD_RELEASE)
        event.release.stack = id;
    if (event.kind == RECORD_REFUSAL)
        event.refusal.stack = id;
    write_event(&event, id, 0,
                event.kind == RECORD_LEVEL     ? event.level.domain
                : event.kind == RECORD_REFUSAL ? event.refusal.domain
                                               : 0);
}

void recorder_use(const struct link_object *object, const struct link_use *use,
                  const struct stack *stack)
{
    if (!write_early_mark())
        return;
    uint32_t id = definitions_stack_id(stack);
    uint32_t name = definitions_name_id(
        (struct record){.kind = RECORD_OBJECT, .object = {0, object->kind, object->flags}},
        object->name);
    uint32_t type = use->type == NULL
                        ? 0
                        : definitions_name_id((struct record){.kind = RECORD_POOL_TYPE}, use->type);
    struct record event = {.kind = RECORD_USE,
                           .use = {0, name, use->action, id, type, use->size, use->demand,
                                   use->capacity, use->lent, use->reserved, use->growths,
                                   use->spills, use->spilled}};
    if (!definitions_write_name(name) || !definitions_write_name(type))
        publish(false);
    else if (name != 0)
        write_event(&event, id, 0, 0);
}

void recorder_note_adapter(const char *name, bool active, const char *detail)
{
    definitions_set_note(name, active, detail);
    if (recorder.in_sync)
        publish(definitions_write_notes(false));
}

void recorder_sample_process(bool only_if_due)
{
    struct record sample;
    if ((self.takes_sample || !only_if_due) &&
        process_sample_take(&sample, (recorder.header.flags & RECORDING_FORKED) != 0)) {
        recorder_lock();
        write_event(&sample, 0, 0, 0);
        recorder_unlock();
    }
    self.takes_sample = false;
}

/* ---- The process ---- */

static void start_clock(void)
{
    recorder.header.monotonic_clock = sys_now();
    recorder.header.wall_clock = sys_wall_clock();
    recorder.next_sample_time = 0;
}

void recorder_attach(const struct options *options, uint32_t flags, size_t huge_page_size,
                     struct recorder_workspace workspace, const char *control)
{
    recorder.workspace = workspace;
    recorder.options = options;
    recorder.header = (struct recording_header){.version = RECORDING_VERSION,
                                                .flags = flags,
                                                .page_size = sys_page_size(),
                                                .huge_page_size = huge_page_size};
    memcpy(recorder.header.magic, RECORDING_MAGIC, sizeof recorder.header.magic);
    start_clock();
    STORE(recorder.control, control);
}

int recorder_detach(void)
{
    int error = recorder_is_enabled() ? 0 : recorder.error;
    STORE(recorder.control, NULL);
    file_trim();
    file_forget();
    while (recorder.live.all != NULL)
        recorder_forget(recorder.live.all);
    live_table_free_spares(&recorder.live);
    recorder.in_sync = recorder.has_only_buffers = false;
    return error;
}

void recorder_init(const struct options *options, uint32_t flags, size_t huge_page_size,
                   struct recorder_workspace workspace, bool is_first)
{
    recorder_attach(options, flags, huge_page_size, workspace,
                    file_map_control(options->record, !options->paused));
    if (is_first && !recorder_is_enabled())
        recorder_give_up();
}

void recorder_after_fork_in_child(void)
{
    file_forget();
    start_clock();
    recorder.header.flags |= RECORDING_FORKED;
    recorder.in_sync = false;
    /* The parent's records are left where they are, so that their pages stay shared. */
    recorder.live = (struct live_table){0};
    self.id = 0;
    self.has_early_mark = self.takes_sample = false;
}

void recorder_after_untraced_fork(void)
{
    /* Read first, so that the pages stay shared. */
    if (recorder_is_locked())
        recorder.lock = (struct lock){0};
    self.id = 0;
}

void recorder_finish(void)
{
    file_add_flags(RECORDING_EXITED);
    file_trim();
}

const char *recorder_check(void)
{
    return live_table_check(&recorder.live);
}
