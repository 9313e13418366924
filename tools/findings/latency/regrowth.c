/* A buffer that is replaced by a slightly larger one again and again. */
#include "findings/rules.h"

#define LEAST_REGROWN (16 * MIB)

void find_regrowth(struct rule_context *context)
{
    struct rows rows = rows_of_sites(&context->model->sites, COLUMN_REGROWN_BYTES);
    uint64_t requested = context->model->counters.of[COUNTER_REQUESTED_BYTES];
    for (size_t index = 0; index < rows.all.count; index++) {
        const struct row *row = &rows.all.items[index];
        uint64_t bytes = row->of[COLUMN_REGROWN_BYTES];
        /* An interpreter's own lists grow like this too, at no cost worth a word. */
        if (bytes < max_size(LEAST_REGROWN, requested / 100))
            break;
        /* The program cannot allocate a runtime's own buffers for it. */
        if (row->site->arena != NULL ||
            cause_of_cache(&context->model->sites, row->site, DOMAIN_SMALL_BLOCKS) != NULL)
            continue;
        add_finding(
            context,
            (struct finding){
                .kind = FINDING_REGROWTH,
                .is_problem = true,
                .bytes = bytes,
                .site = row->site,
                .summary = must_format("A buffer is regrown on every step, by %s", row->label),
                .evidence = must_format(
                    "%s times a slightly larger one took its place, which copies %s in all.",
                    count_cell(row->of[COLUMN_REGROWTHS]).text, SIZE(bytes)),
                .next = must_format("allocate it once at its full size (%s here) and write into it",
                                    SIZE(row->site->behaviour.largest_regrown)),
            });
    }
    rows_free(&rows);
}
