#include "plan/tune/steps.h"

#include <float.h>
#include <stdlib.h>

#include "plan/tune/period.h"
#include "tarn.h"
#include "util/intern.h"

#define PACK_STEPS 50000000
#define MOST_WARM_UP_PERIODS 3

struct layout {
    const struct traced *gets;
    size_t page_size;
    struct plan *plan;
    size_t horizon;     /* a buffer that is still live at this get is long-lived */
    uint64_t bottom;    /* of the temporaries */
    double varies_from; /* the clock from which sizes may differ in the next run */
};

/* Scratch memory that a library keeps from a request has that request's size, so its place would
 * stay empty in the next run. An arena that doubles asks for the same sizes under any requests. */
static bool is_long_lived(const struct layout *layout, size_t at)
{
    const struct traced *get = &layout->gets[at];
    return get->end >= layout->horizon &&
           (get->clock <= layout->varies_from || is_power_of_two(get->size));
}

static size_t after_last_long_lived(const struct layout *layout, size_t end)
{
    while (end != 0 && !is_long_lived(layout, end - 1))
        end--;
    return end;
}

/* Nothing above a sparse one could be touched in advance, so that goes on top. */
static uint64_t stack_long_lived(struct layout *layout, const struct traced *get)
{
    if (get->is_unstable || get->is_sparse)
        return PLAN_APART;
    uint64_t offset = layout->bottom;
    layout->bottom += align_up(get->size, layout->page_size);
    return offset;
}

static void add_step(struct plan *plan, uint64_t size, uint64_t offset)
{
    if (plan->step_count < PLAN_MAX_STEPS)
        plan->steps[plan->step_count++] = (struct plan_step){size, offset};
}

/* A temporary gets a step only where it could be taken for a long-lived buffer. */
static void add_long_lived(struct layout *layout, size_t end, size_t most_steps)
{
    struct intern sizes = {0};
    end = after_last_long_lived(layout, end);
    for (size_t at = 0; at < end; at++) {
        if (is_long_lived(layout, at))
            intern_add(&sizes, &layout->gets[at].size, sizeof(uint64_t));
    }
    for (size_t at = 0; at < end && layout->plan->step_count < most_steps; at++) {
        const struct traced *get = &layout->gets[at];
        if (is_long_lived(layout, at))
            add_step(layout->plan, get->size, stack_long_lived(layout, get));
        else if (intern_find(&sizes, &get->size, sizeof get->size) != INTERN_ABSENT)
            add_step(layout->plan, get->size, PLAN_APART);
    }
    intern_clear(&sizes);
}

/* Gives offsets to the steps of those gets from `begin` up to `end` that are reclaimed by then. */
static void pack_temporaries(const struct layout *layout, size_t begin, size_t end,
                             struct plan_step *steps)
{
    tarn_pack_buffer *buffers = must_alloc(end - begin + 1, sizeof *buffers);
    size_t *offsets = must_alloc(end - begin + 1, sizeof *offsets);
    for (size_t at = begin; at < end; at++) {
        const struct traced *get = &layout->gets[at];
        if (get->end <= end && !get->is_unstable)
            buffers[at - begin] = (tarn_pack_buffer){at, get->end, get->size, 0};
    }
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.alignment = layout->page_size;
    options.steps = PACK_STEPS;
    bool packed = tarn_pack(buffers, end - begin, &options, offsets, NULL) == TARN_OK;
    for (size_t index = 0; packed && index < end - begin; index++) {
        if (buffers[index].size != 0)
            steps[index].offset = layout->bottom + offsets[index];
    }
    free(buffers);
    free(offsets);
}

/* The period to learn from: in the middle of the run, and starting where the fewest bytes of
 * temporaries are live, since those would need a place in two periods at once. */
static size_t choose_period(const struct layout *layout, struct period period)
{
    size_t first = period.begin + (period.end - period.begin - 2 * period.length) / 2;
    size_t end = first + period.length;
    uint64_t *changes = must_alloc(period.length + 2, sizeof *changes);
    for (size_t at = 0; at < end; at++) {
        size_t from = excess(at + 1, first);
        size_t to = min_size(excess(layout->gets[at].end, first), period.length + 1);
        if (from < to && !is_long_lived(layout, at)) {
            changes[from] += layout->gets[at].size;
            changes[to] -= layout->gets[at].size;
        }
    }
    size_t best = 0;
    for (size_t phase = 1; phase < period.length; phase++) {
        changes[phase] += changes[phase - 1];
        best = changes[phase] < changes[best] ? phase : best;
    }
    free(changes);
    return first + best;
}

/* Where the sequence takes over: in phase with the chosen period, and after what warming up keeps.
 */
static size_t end_of_loading(const struct layout *layout, struct period period, size_t chosen)
{
    size_t end = chosen;
    while (end >= period.begin + period.length)
        end -= period.length;
    for (size_t periods = 0; periods < MOST_WARM_UP_PERIODS && end < chosen; periods++) {
        if (after_last_long_lived(layout, end + period.length) > end)
            end += period.length;
    }
    return end;
}

bool steps_for_sequence(const struct trace *trace, size_t page_size, struct plan *plan)
{
    struct period period;
    if (!period_find(trace, PLAN_MAX_STEPS / 2, &period))
        return false;
    struct layout layout = {trace->gets.items, page_size, plan, period.end, 0, DBL_MAX};
    size_t chosen = choose_period(&layout, period);
    size_t loaded = end_of_loading(&layout, period, chosen);
    size_t room = PLAN_MAX_STEPS - period.length;

    /* Other requests between loading and the run say nothing about the next time. */
    if (loaded > min_size(room, after_last_long_lived(&layout, loaded) + 2 * period.length)) {
        add_long_lived(&layout, loaded, room);
    } else {
        for (size_t at = 0; at < loaded; at++) {
            const struct traced *get = &layout.gets[at];
            add_step(plan, get->size,
                     is_long_lived(&layout, at) ? stack_long_lived(&layout, get) : PLAN_APART);
        }
        pack_temporaries(&layout, 0, loaded, plan->steps);
    }

    struct plan_step *sequence = plan->steps + plan->step_count;
    for (size_t at = chosen; at < chosen + period.length; at++)
        add_step(plan, layout.gets[at].size, PLAN_APART);
    pack_temporaries(&layout, chosen, chosen + period.length, sequence);
    plan->cycle_length = period.length;
    plan_index(plan);
    return true;
}

/* The get by which this share of the bytes was requested. */
static size_t time_of_share(const struct trace *trace, double share)
{
    double left = 0;
    for (size_t at = 0; at < trace->gets.count; at++)
        left += share * (double)trace->gets.items[at].size;
    size_t at = 0;
    while (at < trace->gets.count && left > 0)
        left -= (double)trace->gets.items[at++].size;
    return at;
}

bool steps_for_long_lived(const struct trace *trace, double serving, size_t page_size,
                          struct plan *plan)
{
    /* Not the very end, where a program that exits frees everything. */
    struct layout layout = {trace->gets.items,         page_size, plan,
                            time_of_share(trace, 0.9), 0,         serving};
    add_long_lived(&layout, time_of_share(trace, 0.5), PLAN_MAX_STEPS);
    plan_index(plan);
    return plan->height != 0;
}
