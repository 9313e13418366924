/* A runtime that keeps its buffers in an arena of its own, where tarn cannot reuse them. */
#include "findings/rules.h"
#include "findings/runtimes.h"

#define LEAST_ARENA (4 * MIB)
#define LEAST_LATE (32 * MIB)
#define WARM_RUNS 3 /* the second lays out what the first has measured */

/* What it held at one time. A program that replaces its session asks for much more in all. */
static uint64_t most_in_account(const struct account *account, const struct runtime *runtime)
{
    uint64_t most = 0;
    for (size_t point = 0; point < account->points.count; point++) {
        uint64_t bytes = 0;
        for (size_t index = 0; index < account->owners.count; index++) {
            const struct owner *owner = &account->owners.items[index];
            if (owner->site != NULL && owner->site->arena == runtime->name)
                bytes += owner->shares[point].requested;
        }
        most = max_size(most, bytes);
    }
    return most;
}

/* The blocks that the arena got once it had served some requests, and kept. An arena that every
 * request needs is no waste, and without it the peak can be higher. */
static uint64_t late_bytes(const struct process *process, const struct runtime *runtime)
{
    const struct holdings *holdings = &process->holdings;
    const struct cycles *cycles = &process->cycles;
    if (!can_show_leak(process))
        return 0;
    uint64_t zero = process->header.monotonic_clock;
    uint64_t warm = zero + cycles->listed.items[WARM_RUNS].start;
    uint64_t last = zero + cycles->listed.items[cycles->listed.count - 1].start;
    uint64_t first = UINT64_MAX;
    uint64_t early = 0;
    uint64_t late = 0;
    for (size_t index = 0; index < holdings->all.count; index++) {
        const struct holding *block = &holdings->all.items[index];
        if (block->source.kind != DOMAIN_BUFFERS || block->site->arena != runtime->name ||
            block->made > last || block->until < last)
            continue;
        first = min_size(first, block->made);
        *(block->made < warm ? &early : &late) += block->size;
    }
    return first < warm && late >= max_size(LEAST_LATE, 2 * early) ? late : 0;
}

static void add_arena_finding(struct rule_context *context, const struct runtime *runtime,
                              const struct site *site, uint64_t bytes, uint64_t blocks)
{
    bool can_turn_off =
        runtime->setting != NULL && !setting_is_in_effect(context->model, runtime->setting, false);
    uint64_t late = can_turn_off ? late_bytes(context->largest, runtime) : 0;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_ARENA,
            .is_problem = late != 0,
            .bytes = bytes,
            .site = site,
            .summary = must_format("%s keeps its own arena of %s, in %s block%s", runtime->name,
                                   SIZE(bytes), count_cell(blocks).text, plural(blocks, "s")),
            .evidence =
                late != 0
                    ? must_format(
                          "Larger requests added %s after the first ones, and it never shrinks.",
                          SIZE(late))
                    : must_format(
                          "tarn sees the blocks, not the tensors in them. Expect little speed-up."),
            .next = late != 0
                        ? must_format(
                              "%s lets tarn give that back when it is idle; the peak may not fall",
                              runtime->setting)
                        : must_format("none: %s",
                                      can_turn_off
                                          ? "nothing shows that turning it off would save memory"
                                          : "no setting hands these buffers to tarn"),
        });
}

void find_arenas(struct rule_context *context)
{
    struct rows rows = rows_of_sites(&context->model->sites, FIGURE_REQUESTED_BYTES);
    for (const struct runtime *runtime = RUNTIMES; runtime < RUNTIMES + RUNTIME_COUNT; runtime++) {
        const struct site *largest = NULL;
        uint64_t bytes = 0;
        uint64_t requested = 0;
        uint64_t blocks = 0;
        for (size_t index = 0; index < rows.all.count; index++) {
            const struct row *row = &rows.all.items[index];
            if (row->site->arena != runtime->name)
                continue;
            largest = largest != NULL ? largest : row->site;
            bytes += row->of[FIGURE_BYTES_AT_PEAK];
            requested += row->of[FIGURE_REQUESTED_BYTES];
            blocks += row->of[FIGURE_GETS];
        }
        if (requested < LEAST_ARENA)
            continue;
        bytes = min_size(max_size(bytes, most_in_account(&context->model->account, runtime)),
                         requested);
        bool lasts = bytes == 0 || bytes > requested / 2;
        add_arena_finding(context, runtime, largest, lasts ? requested : bytes,
                          lasts ? blocks : max_size(blocks * (bytes / KIB) / (requested / KIB), 1));
    }
    rows_free(&rows);
}
