/* A runtime that keeps its buffers in an arena of its own, where tarn cannot reuse them. */
#include "findings/rules.h"
#include "findings/runtimes.h"

#define LEAST_ARENA (4 * MIB)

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

static void add_arena_finding(struct rule_context *context, const struct runtime *runtime,
                              const struct site *site, uint64_t bytes, uint64_t blocks, bool lasts)
{
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_ARENA,
            .is_problem = runtime->setting != NULL && lasts,
            .bytes = bytes,
            .site = site,
            .summary = must_format("%s keeps its own arena of %s, in %s block%s", runtime->name,
                                   SIZE(bytes), count_cell(blocks).text, plural(blocks, "s")),
            .evidence = must_format("tarn sees the blocks, not the tensors in them. %s",
                                    runtime->setting != NULL ? "Turned off, it hands them to tarn."
                                                             : "Expect little speed-up."),
            .next = must_format("%s", runtime->setting != NULL
                                          ? runtime->setting
                                          : "none: no setting hands these buffers to tarn"),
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
                          lasts ? blocks : max_size(blocks * (bytes / KIB) / (requested / KIB), 1),
                          lasts);
    }
    rows_free(&rows);
}
