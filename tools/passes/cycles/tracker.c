#include "passes/cycles/tracker.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "passes/cycles/baselines.h"
#include "passes/cycles/pile.h"
#include "passes/cycles/repetition.h"

#define WINDOW_STEPS ((size_t)1 << 20)
#define THREAD_STATES 4096
#define THREAD_PROBES 8
#define LEAST_CALLS 3
#define UNCOVERED_GETS 64
#define LONG_RATIO 4 /* of a cycle's gets to the mean of the others */

/* A thread that makes marks. Without marks, the first one stands for the whole process. */
struct thread_state {
    bool used;
    uint32_t thread;
    uint64_t depth; /* of nested marks; its cycle is open unless this is 0 */
    uint64_t number;
    uint64_t start;
    struct cycle_stats stats;
};

struct cycle_tracker {
    struct cycles *cycles;
    const struct sites *sites;
    struct cycle_stats all;      /* every step so far */
    struct cycle_stats unlisted; /* the closed cycles beyond the list */

    struct thread_state *states;
    size_t open_count;
    size_t open_sum; /* of the places of the threads in a cycle, which names the thread if there is
                        just one */

    /* For repetition. */
    ARRAY(struct step) window;
    struct anchor anchor;
    uint64_t anchor_seen;         /* the number of its last get, plus 1 */
    ARRAY(uint64_t) first_cycles; /* by site: the count of cycles at its first get in one */
    struct cycle_stats repeated;  /* the open cycle, up to its last get that earlier ones had too */
    uint64_t repeated_time;
    struct pile pile;

    struct cycle_tracker
        *python; /* follows the marks from Python's frames; NULL before the first */
    uint64_t last_get_time;
};

static bool is_by_thread(const struct cycle_tracker *tracker)
{
    return tracker->cycles->source == CYCLES_BY_ADAPTER ||
           tracker->cycles->source == CYCLES_BY_MARKS;
}

/* ---- Threads ---- */

static void end_cycle(struct cycle_tracker *tracker, struct thread_state *state, uint64_t time)
{
    if (state->depth == 0)
        return;
    state->depth = 0;
    state->stats.of[STAT_DURATION] = excess(time, state->start);
    if (state->number < tracker->cycles->listed.count)
        tracker->cycles->listed.items[state->number].stats = state->stats;
    else
        cycle_stats_merge(&tracker->unlisted, &state->stats);
    tracker->open_count--;
    tracker->open_sum -= (size_t)(state - tracker->states);
}

static void end_all(struct cycle_tracker *tracker, uint64_t time)
{
    for (size_t place = 0; tracker->open_count != 0; place++)
        end_cycle(tracker, &tracker->states[place], time);
}

static void begin_cycle(struct cycle_tracker *tracker, struct thread_state *state, uint64_t time,
                        struct slice label)
{
    struct cycles *cycles = tracker->cycles;
    uint64_t live = cycles->baselines.total.live.bytes;
    end_cycle(tracker, state, time);
    if (cycles->count == 0) {
        cycles->phases[PHASE_LOADING] = tracker->all;
        cycles->phases[PHASE_LOADING].of[STAT_DURATION] = time;
    }
    *state = (struct thread_state){true, state->thread,
                                   1,    cycles->count++,
                                   time, {{[STAT_CYCLES] = 1, [STAT_PEAK_LIVE_BYTES] = live}}};
    tracker->open_count++;
    tracker->open_sum += (size_t)(state - tracker->states);
    baselines_begin_cycle(&cycles->baselines);
    if (cycles->listed.count == CYCLES_MAX_LISTED)
        return;
    struct cycle *cycle = ARRAY_PUSH(cycles->listed);
    *cycle = (struct cycle){.start = time, .live_before = live, .thread = state->thread};
    if (label.length != 0)
        cycle->label = intern_key(&cycles->labels,
                                  intern_add(&cycles->labels, label.data, label.length), NULL);
}

/* Returns the thread's state, or else the one that is best given up for it. */
static struct thread_state *state_of_thread(struct cycle_tracker *tracker, uint32_t thread)
{
    struct thread_state *spare = NULL;
    for (size_t probe = 0; probe < THREAD_PROBES; probe++) {
        struct thread_state *state =
            &tracker->states[((scramble(thread) >> 32) + probe) % THREAD_STATES];
        if (!state->used || state->thread == thread)
            return state;
        if (spare == NULL || state->start < spare->start)
            spare = state;
    }
    return spare;
}

/* A thread that makes no marks works for the open cycle, if there is just one. */
static struct thread_state *state_in_cycle(struct cycle_tracker *tracker, const struct step *step)
{
    if (tracker->open_count == 0)
        return NULL;
    if (is_by_thread(tracker)) {
        struct thread_state *state = state_of_thread(tracker, step->thread);
        if (state->used && state->thread == step->thread)
            return state->depth != 0 ? state : NULL;
    }
    return tracker->open_count == 1 ? &tracker->states[tracker->open_sum] : NULL;
}

/* What has passed for cycles so far becomes part of the loading. */
static void restart(struct cycle_tracker *tracker, enum cycle_source source)
{
    struct cycles *cycles = tracker->cycles;
    cycles->source = source;
    cycles->count = cycles->listed.count = 0;
    cycles->is_doubtful = false;
    baselines_restart(&cycles->baselines);
    free(tracker->states);
    tracker->states =
        must_alloc(is_by_thread(tracker) ? THREAD_STATES : 1, sizeof(struct thread_state));
    tracker->open_count = tracker->open_sum = tracker->first_cycles.count = 0;
    tracker->unlisted = (struct cycle_stats){0};
    tracker->pile = (struct pile){0};
}

/* ---- Steps ---- */

static inline void stats_add(struct cycle_stats *stats, const struct step *step, uint64_t live)
{
    uint64_t *of = stats->of;
    of[STAT_PEAK_LIVE_BYTES] = max_size(of[STAT_PEAK_LIVE_BYTES], live);
    if (step->kind == STEP_SAMPLE) {
        of[STAT_FAULTS] += step->fresh;
    } else if (step->kind == STEP_GET) {
        of[STAT_GETS]++;
        of[STAT_REQUESTED_BYTES] += step->size;
        of[STAT_GROWTHS] += step->route == ROUTE_GROWTH;
        of[STAT_SPILLS] += step->route == ROUTE_SPILL;
        of[STAT_FRESH_BYTES] += step->fresh;
    }
}

static void count_step(struct cycle_tracker *tracker, const struct step *step)
{
    struct baselines *baselines = &tracker->cycles->baselines;
    switch (step->kind) {
    case STEP_RECLAIM:
    case STEP_RESIZE:
        baselines_drop(baselines, step->site, step->size, step->kind == STEP_RECLAIM);
        return;
    case STEP_FORGET:
        baselines_forget_live(baselines);
        if (is_by_thread(tracker))
            end_all(tracker, step->time);
        return;
    case STEP_SAMPLE:
        baselines_set_unrouted(baselines, step->size);
        break;
    default:
        baselines_hold(baselines, step->site, step->size);
    }
    stats_add(&tracker->all, step, baselines->total.live.bytes);
    struct thread_state *state = state_in_cycle(tracker, step);
    if (state != NULL)
        stats_add(&state->stats, step, baselines->total.live.bytes);
}

static bool is_anchor(const struct cycle_tracker *tracker, const struct step *step)
{
    return step->kind == STEP_GET &&
           trait_of(tracker->sites, step, tracker->anchor.trait) == tracker->anchor.value;
}

static bool is_long(const struct cycles *cycles, uint64_t own_gets, uint64_t all_gets)
{
    return own_gets * (cycles->count - 1) > LONG_RATIO * excess(all_gets, own_gets);
}

static void follow_anchor(struct cycle_tracker *tracker, const struct step *get)
{
    const struct cycles *cycles = tracker->cycles;
    uint64_t number = tracker->all.of[STAT_GETS];
    bool opens = false;
    if (number >= tracker->anchor.first && is_anchor(tracker, get)) {
        opens = cycles->count == 0 || number + 1 - tracker->anchor_seen > tracker->anchor.pause;
        tracker->anchor_seen = number + 1;
    }
    if (opens) {
        tracker->states->thread = get->thread;
        begin_cycle(tracker, tracker->states, get->time, (struct slice){0});
    }
    count_step(tracker, get);
    uint64_t gets = excess(number + 1, tracker->anchor.first);
    if (cycles->count > 1 && (opens || is_long(cycles, tracker->states->stats.of[STAT_GETS], gets)))
        pile_see(&tracker->pile, cycles->baselines.total.live, gets, !opens);

    uint64_t *first = ARRAY_AT(tracker->first_cycles, get->site);
    *first = *first != 0 ? *first : cycles->count;
    if (opens || *first < cycles->count) {
        tracker->repeated = tracker->states->stats;
        tracker->repeated_time = get->time;
    }
}

/* An anchor serves until a whole window passes without it. */
static void choose_anchor(struct cycle_tracker *tracker)
{
    const struct step *steps = tracker->window.items;
    size_t count = tracker->window.count;
    if (tracker->cycles->source == CYCLES_BY_REPETITION) {
        if (count < WINDOW_STEPS)
            return;
        for (size_t index = 0; index < count; index++)
            if (is_anchor(tracker, &steps[index]))
                return;
    }
    if (repetition_find(tracker->sites, steps, count, &tracker->anchor)) {
        tracker->anchor.first += tracker->all.of[STAT_GETS];
        restart(tracker, CYCLES_BY_REPETITION);
    }
}

static void empty_window(struct cycle_tracker *tracker)
{
    bool anchored = tracker->cycles->source == CYCLES_BY_REPETITION;
    for (size_t index = 0; index < tracker->window.count; index++) {
        const struct step *step = &tracker->window.items[index];
        if (anchored && step->kind == STEP_GET)
            follow_anchor(tracker, step);
        else
            count_step(tracker, step);
    }
    tracker->window.count = 0;
}

static struct cycle_tracker *branch(const struct cycle_tracker *tracker)
{
    struct cycle_tracker *copy = cycles_open(must_alloc(1, sizeof *copy->cycles), tracker->sites);
    copy->all = tracker->all;
    baselines_copy_live(&copy->cycles->baselines, &tracker->cycles->baselines);
    for (size_t index = 0; index < tracker->window.count; index++)
        count_step(copy, &tracker->window.items[index]);
    return copy;
}

static void take_python_mark(struct cycle_tracker *tracker, const struct event *mark)
{
    const struct record *record = &mark->record;
    enum cycle_source source =
        record->mark.origin == MARK_BY_SERVER ? CYCLES_BY_SERVER : CYCLES_BY_CALLS;
    if (source > tracker->cycles->source)
        restart(tracker, source);
    if (source != tracker->cycles->source)
        return;
    tracker->cycles->is_doubtful |= record->mark.origin == MARK_BY_PART;
    tracker->states->thread = (uint32_t)mark->thread;
    begin_cycle(tracker, tracker->states, mark->time,
                (struct slice){(const char *)record->tail, record->tail_size});
}

static void take_mark(struct cycle_tracker *tracker, const struct event *mark)
{
    const struct record *record = &mark->record;
    if (record->mark.origin >= MARK_BY_SERVER) {
        if (tracker->python == NULL)
            tracker->python = branch(tracker);
        take_python_mark(tracker->python, mark);
        return;
    }
    enum cycle_source source =
        record->mark.origin == MARK_BY_PROGRAM ? CYCLES_BY_MARKS : CYCLES_BY_ADAPTER;
    if (source > tracker->cycles->source && record->mark.edge != MARK_END) {
        empty_window(tracker);
        restart(tracker, source);
    }
    if (source != tracker->cycles->source)
        return;

    struct thread_state *state = state_of_thread(tracker, (uint32_t)mark->thread);
    if (!state->used || state->thread != (uint32_t)mark->thread) {
        end_cycle(tracker, state, mark->time);
        *state = (struct thread_state){.used = true, .thread = (uint32_t)mark->thread};
    }
    if (record->mark.edge == MARK_END && state->depth <= 1)
        end_cycle(tracker, state, mark->time);
    else if (record->mark.edge == MARK_END)
        state->depth--;
    else if (record->mark.edge == MARK_BEGIN && state->depth != 0)
        state->depth++;
    else
        begin_cycle(tracker, state, mark->time,
                    (struct slice){(const char *)record->tail, record->tail_size});
}

/* Returns false for an event that is no step. */
static bool step_of(const struct observation *seen, struct step *step)
{
    const struct event *event = seen->event;
    const struct record *record = &event->record;
    *step = (struct step){.time = event->time, .thread = (uint32_t)event->thread};
    switch (record->kind) {
    case RECORD_GET:
        step->kind = STEP_GET;
        step->route = (uint8_t)record->get.route;
        step->fresh = record->get.fresh;
        break;
    case RECORD_RECLAIM:
        step->kind = record->reclaim.in_place != 0 ? STEP_RESIZE : STEP_RECLAIM;
        break;
    case RECORD_LIVE:
        step->kind = STEP_HOLD;
        break;
    case RECORD_SAMPLE:
        step->kind = STEP_SAMPLE;
        step->size = seen->unrouted_bytes;
        step->fresh = seen->faults;
        return true;
    default:
        step->kind = STEP_FORGET;
        return record->kind == RECORD_START;
    }
    step->size = event->buffer.size;
    step->site = (uint32_t)seen->site->number;
    step->slot = seen->slot;
    return true;
}

void cycles_see(struct cycle_tracker *tracker, const struct observation *seen)
{
    struct step step;
    if (!step_of(seen, &step)) {
        if (seen->event->record.kind == RECORD_MARK)
            take_mark(tracker, seen->event);
        return;
    }
    if (step.kind == STEP_GET)
        tracker->last_get_time = step.time;
    if (tracker->python != NULL)
        count_step(tracker->python, &step);
    if (is_by_thread(tracker)) {
        count_step(tracker, &step);
        return;
    }
    if (tracker->window.count < tracker->window.capacity)
        tracker->window.items[tracker->window.count++] = step;
    else
        *ARRAY_PUSH(tracker->window) = step;
    if (tracker->window.count == WINDOW_STEPS) {
        choose_anchor(tracker);
        empty_window(tracker);
    }
}

/* ---- Phases ---- */

/* The first cycle, and those after it for as long as each takes more memory. What goes on for half
 * of the run is no warm-up. */
static size_t count_warm_up(const struct cycles *cycles)
{
    const struct cycle *listed = cycles->listed.items;
    size_t count = 1;
    for (; 2 * count <= cycles->listed.count && count + 1 < cycles->listed.count; count++)
        if (listed[count].stats.of[STAT_FRESH_BYTES] == 0 &&
            listed[count + 1].live_before <= listed[count].live_before)
            return count;
    return min_size(cycles->count, 1);
}

struct cycle_tracker *cycles_open(struct cycles *cycles, const struct sites *sites)
{
    struct cycle_tracker *tracker = must_alloc(1, sizeof *tracker);
    tracker->cycles = cycles;
    tracker->sites = sites;
    return tracker;
}

static bool is_in_server(const struct sites *sites, const struct site *site)
{
    static const char *const SERVERS[] = {"/asyncio/", "/socketserver.py", "/gunicorn/",
                                          "/uvicorn/", "/waitress/",       "/grpc/"};
    struct frame_walk walk = {.sites = sites, .site = site};
    for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;) {
        for (size_t index = 0; frame->is_python && index < COUNT_OF(SERVERS); index++) {
            if (strstr(frame->file, SERVERS[index]) != NULL)
                return true;
        }
    }
    return false;
}

/* A server's requests differ, some get nothing, and its reads of sockets repeat by themselves. */
static bool repeats_in_server(const struct cycle_tracker *tracker)
{
    for (size_t site = 0; site < tracker->first_cycles.count; site++) {
        if (tracker->first_cycles.items[site] != 0 &&
            is_in_server(tracker->sites, tracker->sites->all.items[site]))
            return true;
    }
    return false;
}

/* Whether a cycle after the first is long, and has a quarter of all the gets. */
static bool has_overlong_cycle(const struct cycles *cycles, uint64_t gets)
{
    for (size_t index = 1; index < cycles->listed.count; index++) {
        uint64_t own = cycles->listed.items[index].stats.of[STAT_GETS];
        if (4 * own > gets && is_long(cycles, own, gets))
            return true;
    }
    return false;
}

/* Nothing marks the end of the last cycle, which would take in all that the program does later. */
static void end_repetition(struct cycle_tracker *tracker, uint64_t last_time)
{
    struct cycles *cycles = tracker->cycles;
    uint64_t later_gets = tracker->states->stats.of[STAT_GETS] - tracker->repeated.of[STAT_GETS];
    uint64_t gets = tracker->all.of[STAT_GETS] - tracker->anchor.first;
    uint64_t duration = excess(tracker->repeated_time, cycles->listed.items[0].start);
    /* A thread that works in the background can keep the last cycle open through all the requests.
     */
    uint64_t last_gets = tracker->states->stats.of[STAT_GETS];
    cycles->cut_off =
        4 * later_gets > gets ||
        (4 * last_gets > gets && last_gets > OUTLIER_RATIO * (gets / cycles->count)) ||
        (tracker->anchor.may_load && later_gets > gets / cycles->count) ||
        (tracker->anchor.only_grows &&
         excess(last_time, tracker->repeated_time) > duration + 20 * NS_PER_MS);
    cycles->is_doubtful = cycles->cut_off || tracker->anchor.is_doubtful ||
                          repeats_in_server(tracker) || has_overlong_cycle(cycles, gets) ||
                          excess(last_time, tracker->repeated_time) > 2 * duration + NS_PER_SECOND;
    pile_see_end(&tracker->pile, cycles, gets);
    cycles->late_rise = pile_rise(&tracker->pile, cycles, gets);
    tracker->states->stats = tracker->repeated;
    end_all(tracker, tracker->repeated_time);
}

static void finish(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time)
{
    struct cycles *cycles = tracker->cycles;
    if (cycles->source == CYCLES_BY_REPETITION)
        end_repetition(tracker, last_time);
    end_all(tracker, last_time);

    struct cycle_stats *loading = &cycles->phases[PHASE_LOADING];
    if (cycles->count == 0) {
        *loading = tracker->all;
        loading->of[STAT_DURATION] = last_time;
    }
    loading->of[STAT_DURATION] = excess(loading->of[STAT_DURATION], first_time);
    cycles->warm_up = count_warm_up(cycles);
    cycles->phases[PHASE_STEADY] = tracker->unlisted;
    for (size_t index = 0; index < cycles->listed.count; index++)
        cycle_stats_merge(&cycles->phases[index < cycles->warm_up ? PHASE_WARM_UP : PHASE_STEADY],
                          &cycles->listed.items[index].stats);
    baselines_close(&cycles->baselines);
    free(tracker->first_cycles.items);
    free(tracker->window.items);
    free(tracker->states);
    free(tracker);
}

/* A program may call its model only to warm it up, and then serve in some other way. */
static bool calls_cover_the_work(const struct cycle_tracker *python)
{
    const struct cycles *cycles = python->cycles;
    uint64_t most = 0;
    for (size_t index = 0; index < cycles->listed.count; index++)
        most = max_size(most, cycles->listed.items[index].stats.of[STAT_GETS]);
    return python->states->stats.of[STAT_GETS] <= 2 * most + UNCOVERED_GETS;
}

/* Whether they are better than any repetition. */
static bool python_is_sound(const struct cycle_tracker *python)
{
    const struct cycles *cycles = python->cycles;
    return cycles->source == CYCLES_BY_SERVER ||
           (!cycles->is_doubtful && cycles->count >= LEAST_CALLS && calls_cover_the_work(python));
}

void cycles_close(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time)
{
    struct cycles *cycles = tracker->cycles;
    struct cycle_tracker *python = tracker->python;
    bool is_sound = python != NULL && python_is_sound(python);
    if (!is_by_thread(tracker) && !is_sound) {
        choose_anchor(tracker);
        empty_window(tracker);
    }
    uint64_t last_get_time = tracker->last_get_time;
    finish(tracker, first_time, last_time);
    if (python == NULL)
        return;

    struct cycles *other = python->cycles;
    other->is_doubtful |=
        other->source == CYCLES_BY_CALLS && other->count >= LEAST_CALLS && !is_sound;
    finish(python, first_time, max_size(last_get_time, python->states->start));
    if (is_sound ? other->source > cycles->source : cycles->source == CYCLES_NONE) {
        struct cycles weaker = *cycles;
        *cycles = *other;
        *other = weaker;
    } else if (cycles->source == CYCLES_BY_REPETITION) {
        /* It may well be the layers of a few calls, or the steps of one that generates. */
        cycles->is_doubtful |= other->is_doubtful || cycles->count > other->count;
    }
    cycles_free(other);
    free(other);
}
