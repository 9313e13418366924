/* A runtime that allocates on its own threads, whose stacks do not tell who submitted the work. */
#include "findings/rules.h"
#include "findings/runtimes.h"

#define LEAST_BYTES (4 * MIB)
#define LEAST_SHARE 10 /* a tenth of the peak */

static void add_asynchronous_finding(struct rule_context *context, const struct runtime *runtime,
                                     const struct site *site, uint64_t bytes)
{
    const char *setting = runtime->inline_setting;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_ASYNCHRONOUS,
            .bytes = bytes,
            .site = site,
            .summary = must_format("%s's own threads allocated %s of the peak, so the line that "
                                   "submitted the work is unknown",
                                   runtime->name, SIZE(bytes)),
            .evidence =
                setting != NULL
                    ? must_format("To see it, record with %s", setting)
                    : must_format(
                          "The work is asynchronous: the submitter is not on their stacks."),
            .next =
                must_format("%s", setting != NULL ? setting : "none: no setting shows the line"),
        });
}

void find_asynchronous(struct rule_context *context)
{
    const struct sites *sites = &context->model->sites;
    for (const struct runtime *runtime = RUNTIMES; runtime < RUNTIMES + RUNTIME_COUNT; runtime++) {
        const struct site *largest = NULL;
        uint64_t bytes = 0;
        uint64_t peak = 0;
        for (size_t index = 0; index < sites->all.count; index++) {
            const struct site *site = sites->all.items[index];
            uint64_t held = site->usage.of[FIGURE_BYTES_AT_PEAK];
            peak += held;
            if (site->worker_of != runtime->name)
                continue;
            bytes += held;
            if (largest == NULL || held > largest->usage.of[FIGURE_BYTES_AT_PEAK])
                largest = site;
        }
        if (bytes >= LEAST_BYTES && bytes >= peak / LEAST_SHARE)
            add_asynchronous_finding(context, runtime, largest, bytes);
    }
}
