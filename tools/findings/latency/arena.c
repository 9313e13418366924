/* A runtime that keeps its buffers in an arena of its own, where tarn cannot reuse them. */
#include "findings/rules.h"
#include "findings/runtimes.h"

#define LEAST_ARENA (4 * MIB)

static void add_arena_finding(struct rule_context *context, const struct runtime *runtime,
                              const struct site *site, uint64_t bytes, uint64_t blocks)
{
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_ARENA,
            .is_problem = runtime->setting != NULL,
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
        uint64_t blocks = 0;
        for (size_t index = 0; index < rows.all.count; index++) {
            const struct row *row = &rows.all.items[index];
            if (row->site->arena != runtime->name)
                continue;
            largest = largest != NULL ? largest : row->site;
            bytes += row->of[FIGURE_REQUESTED_BYTES];
            blocks += row->of[FIGURE_GETS];
        }
        if (bytes >= LEAST_ARENA)
            add_arena_finding(context, runtime, largest, bytes, blocks);
    }
    rows_free(&rows);
}
