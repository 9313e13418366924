#include "passes/cycles/tracker.h"

#include <stdlib.h>

#include "base/arith.h"
#include "passes/cycles/floors.h"
#include "passes/cycles/repetition.h"

#define WINDOW_STEPS ((size_t)1 << 20)
#define LANES 4096
#define LANE_PROBES 8

/* A thread that makes marks. Without marks, the first lane stands for the whole process. */
struct lane {
    bool used;
    uint32_t thread;
    uint64_t depth; /* of nested marks; its cycle is open unless this is 0 */
    uint64_t number;
    uint64_t start;
    struct tally tally;
};

struct cycle_tracker {
    struct cycles *cycles;
    const struct sites *sites;
    struct tally all;      /* every step so far */
    struct tally unlisted; /* the closed cycles beyond the list */

    struct lane *lanes;
    size_t open_count;
    size_t open_sum; /* of the open lanes' places, which names the lane if there is just one */

    /* For repetition. */
    ARRAY(struct step) window;
    struct anchor anchor;
    uint64_t anchor_seen;         /* the number of its last get, plus 1 */
    ARRAY(uint64_t) first_cycles; /* by site: the count of cycles at its first get in one */
    struct tally repeated;        /* the open cycle, up to its last get that earlier ones had too */
    uint64_t repeated_time;
};

/* ---- Lanes ---- */

static void end_cycle(struct cycle_tracker *tracker, struct lane *lane, uint64_t time)
{
    if (lane->depth == 0)
        return;
    lane->depth = 0;
    lane->tally.of[TALLY_DURATION] = excess(time, lane->start);
    if (lane->number < tracker->cycles->listed.count)
        tracker->cycles->listed.items[lane->number].tally = lane->tally;
    else
        tally_merge(&tracker->unlisted, &lane->tally);
    tracker->open_count--;
    tracker->open_sum -= (size_t)(lane - tracker->lanes);
}

static void end_all(struct cycle_tracker *tracker, uint64_t time)
{
    for (size_t place = 0; tracker->open_count != 0; place++)
        end_cycle(tracker, &tracker->lanes[place], time);
}

static void begin_cycle(struct cycle_tracker *tracker, struct lane *lane, uint64_t time,
                        struct slice label)
{
    struct cycles *cycles = tracker->cycles;
    uint64_t live = cycles->floors.total.live.bytes;
    end_cycle(tracker, lane, time);
    if (cycles->count == 0) {
        cycles->phases[PHASE_LOADING] = tracker->all;
        cycles->phases[PHASE_LOADING].of[TALLY_DURATION] = time;
    }
    *lane = (struct lane){true, lane->thread,
                          1,    cycles->count++,
                          time, {{[TALLY_CYCLES] = 1, [TALLY_PEAK_LIVE_BYTES] = live}}};
    tracker->open_count++;
    tracker->open_sum += (size_t)(lane - tracker->lanes);
    floors_begin_cycle(&cycles->floors);
    if (cycles->listed.count == CYCLES_MAX_LISTED)
        return;
    struct cycle *cycle = ARRAY_PUSH(cycles->listed);
    *cycle = (struct cycle){.start = time, .live_before = live, .thread = lane->thread};
    if (label.length != 0)
        cycle->label = intern_key(&cycles->labels,
                                  intern_add(&cycles->labels, label.data, label.length), NULL);
}

/* Returns the thread's lane, or else the one that is best given up for it. */
static struct lane *lane_near(struct cycle_tracker *tracker, uint32_t thread)
{
    struct lane *spare = NULL;
    for (size_t probe = 0; probe < LANE_PROBES; probe++) {
        struct lane *lane = &tracker->lanes[((scramble(thread) >> 32) + probe) % LANES];
        if (!lane->used || lane->thread == thread)
            return lane;
        if (spare == NULL || lane->start < spare->start)
            spare = lane;
    }
    return spare;
}

/* A thread that makes no marks works for the open cycle, if there is just one. */
static struct lane *lane_at_work(struct cycle_tracker *tracker, const struct step *step)
{
    if (tracker->open_count == 0)
        return NULL;
    if (tracker->cycles->source > CYCLES_BY_REPETITION) {
        struct lane *lane = lane_near(tracker, step->thread);
        if (lane->used && lane->thread == step->thread)
            return lane->depth != 0 ? lane : NULL;
    }
    return tracker->open_count == 1 ? &tracker->lanes[tracker->open_sum] : NULL;
}

/* What has passed for cycles so far becomes part of the loading. */
static void restart(struct cycle_tracker *tracker, enum cycle_source source)
{
    struct cycles *cycles = tracker->cycles;
    cycles->source = source;
    cycles->count = cycles->listed.count = 0;
    floors_restart(&cycles->floors);
    free(tracker->lanes);
    tracker->lanes = must_alloc(source > CYCLES_BY_REPETITION ? LANES : 1, sizeof(struct lane));
    tracker->open_count = tracker->open_sum = tracker->first_cycles.count = 0;
    tracker->unlisted = (struct tally){0};
}

/* ---- Steps ---- */

static inline void tally_add(struct tally *tally, const struct step *step, uint64_t live)
{
    uint64_t *of = tally->of;
    of[TALLY_PEAK_LIVE_BYTES] = max_size(of[TALLY_PEAK_LIVE_BYTES], live);
    if (step->kind == STEP_SAMPLE) {
        of[TALLY_FAULTS] += step->fresh;
    } else if (step->kind == STEP_GET) {
        of[TALLY_GETS]++;
        of[TALLY_REQUESTED_BYTES] += step->size;
        of[TALLY_GROWTHS] += step->route == ROUTE_GROWTH;
        of[TALLY_SPILLS] += step->route == ROUTE_SPILL;
        of[TALLY_FRESH_BYTES] += step->fresh;
    }
}

static void count_step(struct cycle_tracker *tracker, const struct step *step)
{
    struct floors *floors = &tracker->cycles->floors;
    switch (step->kind) {
    case STEP_RECLAIM:
    case STEP_RESIZE:
        floors_drop(floors, step->site, step->size, step->kind == STEP_RECLAIM);
        return;
    case STEP_FORGET:
        floors_forget_live(floors);
        if (tracker->cycles->source > CYCLES_BY_REPETITION)
            end_all(tracker, step->time);
        return;
    case STEP_SAMPLE:
        floors_set_unrouted(floors, step->size);
        break;
    default:
        floors_hold(floors, step->site, step->size);
    }
    tally_add(&tracker->all, step, floors->total.live.bytes);
    struct lane *lane = lane_at_work(tracker, step);
    if (lane != NULL)
        tally_add(&lane->tally, step, floors->total.live.bytes);
}

static bool is_anchor(const struct cycle_tracker *tracker, const struct step *step)
{
    return step->kind == STEP_GET &&
           trait_of(tracker->sites, step, tracker->anchor.trait) == tracker->anchor.value;
}

static void follow_anchor(struct cycle_tracker *tracker, const struct step *get)
{
    const struct cycles *cycles = tracker->cycles;
    uint64_t number = tracker->all.of[TALLY_GETS];
    bool opens = false;
    if (number >= tracker->anchor.first && is_anchor(tracker, get)) {
        opens = cycles->count == 0 || number + 1 - tracker->anchor_seen > tracker->anchor.pause;
        tracker->anchor_seen = number + 1;
    }
    if (opens) {
        tracker->lanes->thread = get->thread;
        begin_cycle(tracker, tracker->lanes, get->time, (struct slice){0});
    }
    count_step(tracker, get);

    uint64_t *first = ARRAY_AT(tracker->first_cycles, get->site);
    *first = *first != 0 ? *first : cycles->count;
    if (opens || *first < cycles->count) {
        tracker->repeated = tracker->lanes->tally;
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
        tracker->anchor.first += tracker->all.of[TALLY_GETS];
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

static void take_mark(struct cycle_tracker *tracker, const struct event *mark)
{
    const struct record *record = &mark->record;
    enum cycle_source source =
        record->mark.origin == MARK_BY_PROGRAM ? CYCLES_BY_MARKS : CYCLES_BY_ADAPTER;
    if (source > tracker->cycles->source && record->mark.edge != MARK_END) {
        empty_window(tracker);
        restart(tracker, source);
    }
    if (source != tracker->cycles->source)
        return;

    struct lane *lane = lane_near(tracker, (uint32_t)mark->thread);
    if (!lane->used || lane->thread != (uint32_t)mark->thread) {
        end_cycle(tracker, lane, mark->time);
        *lane = (struct lane){.used = true, .thread = (uint32_t)mark->thread};
    }
    if (record->mark.edge == MARK_END && lane->depth <= 1)
        end_cycle(tracker, lane, mark->time);
    else if (record->mark.edge == MARK_END)
        lane->depth--;
    else if (record->mark.edge == MARK_BEGIN && lane->depth != 0)
        lane->depth++;
    else
        begin_cycle(tracker, lane, mark->time,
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
    if (tracker->cycles->source > CYCLES_BY_REPETITION) {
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
        if (listed[count].tally.of[TALLY_FRESH_BYTES] == 0 &&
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

/* Nothing marks the end of the last cycle, which would take in all that the program does later. */
static void end_repetition(struct cycle_tracker *tracker, uint64_t last_time)
{
    struct cycles *cycles = tracker->cycles;
    uint64_t later_gets = tracker->lanes->tally.of[TALLY_GETS] - tracker->repeated.of[TALLY_GETS];
    uint64_t gets = tracker->all.of[TALLY_GETS] - tracker->anchor.first;
    uint64_t duration = excess(tracker->repeated_time, cycles->listed.items[0].start);
    cycles->cut_off = 4 * later_gets > gets ||
                      (tracker->anchor.may_load && later_gets > gets / cycles->count) ||
                      (tracker->anchor.only_grows &&
                       excess(last_time, tracker->repeated_time) > duration + 20 * NS_PER_MS);
    tracker->lanes->tally = tracker->repeated;
    end_all(tracker, tracker->repeated_time);
}

void cycles_close(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time)
{
    struct cycles *cycles = tracker->cycles;
    if (cycles->source <= CYCLES_BY_REPETITION) {
        choose_anchor(tracker);
        empty_window(tracker);
    }
    if (cycles->source == CYCLES_BY_REPETITION)
        end_repetition(tracker, last_time);
    end_all(tracker, last_time);

    struct tally *loading = &cycles->phases[PHASE_LOADING];
    if (cycles->count == 0) {
        *loading = tracker->all;
        loading->of[TALLY_DURATION] = last_time;
    }
    loading->of[TALLY_DURATION] = excess(loading->of[TALLY_DURATION], first_time);
    cycles->warm_up = count_warm_up(cycles);
    cycles->phases[PHASE_STEADY] = tracker->unlisted;
    for (size_t index = 0; index < cycles->listed.count; index++)
        tally_merge(&cycles->phases[index < cycles->warm_up ? PHASE_WARM_UP : PHASE_STEADY],
                    &cycles->listed.items[index].tally);
    floors_close(&cycles->floors);
    free(tracker->first_cycles.items);
    free(tracker->window.items);
    free(tracker->lanes);
    free(tracker);
}
