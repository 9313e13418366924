#include "passes/survivors.h"

#include "passes/account/lineage.h"

/* Loading a model seldom takes the second half of so long a run, and a leak shows in it. */
#define LONG_RUN (30 * NS_PER_SECOND)

bool survivors_ran_long(const struct process *process)
{
    return process->holdings.all.count != 0 && process->last_time - process->first_time >= LONG_RUN;
}

static uint64_t live_at(const struct holdings *holdings, uint64_t time)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < holdings->all.count; index++) {
        const struct holding *holding = &holdings->all.items[index];
        if (holding_is_live(holding, time) && holding->source.kind != DOMAIN_MAPPINGS)
            bytes += holding->weight;
    }
    return bytes;
}

/* The time of the process's last reading before it began to free everything, or 0. The account's
 * end would not do: that is of all processes, and one of them may shut down long before. */
static uint64_t last_working_time(const struct model *model, const struct process *process)
{
    uint64_t from = process->header.monotonic_clock + process->last_time / 2;
    uint64_t most = 0;
    uint64_t end = 0;
    for (size_t index = 0; index < model->readings.all.count; index++) {
        const struct process_reading *seen =
            reading_find(&model->readings.all.items[index], process->header.pid);
        if (seen == NULL || lineage_recording(model, seen, seen->time) != process)
            continue;
        uint64_t live = live_at(&process->holdings, seen->time);
        most = seen->time >= from ? max_size(most, live) : 0;
        end = live >= most - most / 10 ? seen->time : end;
    }
    return end;
}

/* The first tenth of the requests is left to warming up. Returns how many the quarters have. */
static uint64_t cut_by_cycles(const struct process *process, enum quarter_cut cut, uint64_t end,
                              uint64_t *starts)
{
    const struct cycles *cycles = &process->cycles;
    uint64_t zero = process->header.monotonic_clock;
    size_t count = cycles->listed.count;
    while (count != 0 && zero + cycles->listed.items[count - 1].start > end)
        count--;
    size_t first = count / 10 + 1;
    if (count < first + QUARTERS)
        return 0;
    bool is_whole = count < cycles->listed.count || cycles->count == count;
    uint64_t start = zero + cycles->listed.items[first].start;
    for (size_t part = 0; part < QUARTERS; part++)
        starts[part] =
            is_whole && cut == CUT_BY_CYCLES
                ? zero + cycles->listed.items[first + (count - first) * part / QUARTERS].start
                : start + (end - start) / QUARTERS * part;
    return (is_whole ? count : cycles->count) - first;
}

struct quarters survivors_of(const struct model *model, const struct process *process,
                             enum quarter_cut cut)
{
    struct quarters quarters = {0};
    uint64_t end = last_working_time(model, process);
    if (end == 0)
        return quarters;
    uint64_t starts[QUARTERS];
    quarters.cycles = cut != CUT_SECOND_HALF ? cut_by_cycles(process, cut, end, starts) : 0;
    uint64_t half = excess(end, process->header.monotonic_clock + process->first_time) / 2;
    for (size_t part = 0; quarters.cycles == 0 && part < QUARTERS; part++)
        starts[part] = end - half + half / QUARTERS * part;
    quarters.duration = end - starts[0];

    /* The last reading can be long before the last request, or in the first half of the run. What
     * was freed meanwhile is gone. */
    uint64_t last = max_size(end, process->header.monotonic_clock + process->last_time / 2);
    if (quarters.cycles != 0)
        last = max_size(last,
                        process->header.monotonic_clock +
                            process->cycles.listed.items[process->cycles.listed.count - 1].start);

    struct intern keys = {0};
    for (size_t index = 0; index < process->holdings.all.count; index++) {
        const struct holding *holding = &process->holdings.all.items[index];
        bool is_replaced = holding_is_live(holding, starts[0]) && holding->until <= end &&
                           holding->until - holding->since >= quarters.duration / (2 * QUARTERS);
        if (!is_replaced && !(holding_is_live(holding, end) && holding_is_live(holding, last)))
            continue;
        size_t key[] = {holding->site->number, holding->source.kind};
        size_t number = intern_add(&keys, key, sizeof key);
        struct survivors *of = ARRAY_AT(quarters.all, number);
        of->site = holding->site;
        of->kind = holding->source.kind;
        of->is_sampled |= holding->weight != holding->size;
        if (is_replaced) {
            of->replaced += holding->weight;
            continue;
        }
        /* What is left of a mapping counts from when the rest was unmapped. */
        uint64_t made = holding->made != 0 ? holding->made : holding->since;
        size_t part = QUARTERS;
        while (part != 0 && made < starts[part - 1])
            part--;
        *(part != 0 ? &of->bytes[part - 1] : &of->earlier) += holding->weight;
        of->count += part != 0;
    }
    intern_clear(&keys);
    return quarters;
}
