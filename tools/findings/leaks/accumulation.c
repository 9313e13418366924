/* A line whose small blocks, objects or mappings pile up, or whose buffers do in a long run without
 * cycles. passes/survivors.h has the idea. */
#include <stdlib.h>

#include "findings/rules.h"
#include "passes/survivors.h"

#define LEAST_BYTES (4 * MIB)
#define LEAST_COUNT 12

/* The part of a mapping's size that is resident. It is 0 for an allocator's own mappings, which
 * the account gives to the blocks in them. */
static double resident_part(const struct account *account, const struct site *site)
{
    uint64_t bytes = 0;
    uint64_t requested = 1;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->kind != OWNER_MAPPINGS || !sites_share_line(owner->site, site) ||
            owner->site->locations[0] != site->locations[0])
            continue;
        for (size_t point = 0; point < account->points.count; point++) {
            bytes = max_size(bytes, owner->shares[point].bytes);
            requested = max_size(requested, owner->shares[point].requested);
        }
    }
    return (double)min_size(bytes, requested) / (double)requested;
}

static uint64_t sum_of(const struct survivors *of)
{
    return of->bytes[0] + of->bytes[1] + of->bytes[2] + of->bytes[3];
}

static bool piles_up(const struct survivors *of)
{
    uint64_t early = of->bytes[0] + of->bytes[1];
    uint64_t late = of->bytes[2] + of->bytes[3];
    uint64_t least = UINT64_MAX;
    for (size_t part = 0; part < QUARTERS; part++)
        least = min_size(least, of->bytes[part]);
    return early + late >= LEAST_BYTES && of->count >= LEAST_COUNT && least > (early + late) / 20 &&
           late >= early / 2 && early >= late / 5 * 2;
}

struct line {
    struct survivors sum; /* with the site and the kind of the largest part */
    uint64_t largest;
};

static void add_to_line(struct line *line, const struct survivors *of, double factor)
{
    uint64_t bytes = (uint64_t)((double)sum_of(of) * factor);
    if (line->sum.site == NULL || bytes > line->largest) {
        line->sum.site = of->site;
        line->sum.kind = of->kind;
        line->largest = bytes;
    }
    line->sum.is_sampled |= of->is_sampled;
    line->sum.earlier += (uint64_t)((double)of->earlier * factor);
    line->sum.count += of->count;
    for (size_t part = 0; part < QUARTERS; part++)
        line->sum.bytes[part] += (uint64_t)((double)of->bytes[part] * factor);
}

/* Returns whether it found any. */
static bool judge_process(struct rule_context *context, const struct process *process,
                          enum survey_cut cut)
{
    size_t before = context->leaks.count;
    bool has_cycles = cut != CUT_SECOND_HALF;
    struct survey survey = survivors_of(context->model, process, cut);
    struct intern keys = {0};
    ARRAY(struct line) lines = {0};
    for (size_t index = 0; index < survey.all.count; index++) {
        const struct survivors *of = &survey.all.items[index];
        /* The floors of buffers are exact, and growth.c has judged them. */
        if (of->site->depth == 0 || (of->kind == DOMAIN_BUFFERS && has_cycles))
            continue;
        double factor =
            of->kind == DOMAIN_MAPPINGS ? resident_part(&context->model->account, of->site) : 1;
        size_t number = site_line_number(&keys, of->site);
        if (factor != 0)
            add_to_line(ARRAY_AT(lines, number), of, factor);
    }
    for (size_t index = 0; index < lines.count; index++) {
        const struct survivors *sum = &lines.items[index].sum;
        if (piles_up(sum) && (survey.cycles != 0 || survivors_ran_long(process)))
            *ARRAY_PUSH(context->leaks) = (struct leak){
                .site = sum->site,
                .kind = owner_kind_of(sum->kind),
                .is_estimate = sum->is_sampled,
                .bytes = sum->earlier + sum_of(sum),
                .from = sum->earlier,
                .to = sum->earlier + sum_of(sum),
                .cycles = survey.cycles,
                .duration = survey.duration,
                .per_cycle = survey.cycles != 0 ? max_size(sum_of(sum) / survey.cycles, 1) : 0,
                .process = process,
            };
    }
    free(lines.items);
    free(survey.all.items);
    intern_clear(&keys);
    return context->leaks.count != before;
}

void find_accumulation(struct rule_context *context)
{
    for (size_t index = 0; index < context->model->processes.count; index++) {
        const struct process *process = &context->model->processes.items[index];
        if (can_show_leak(process) && !judge_process(context, process, CUT_BY_CYCLES))
            judge_process(context, process, CUT_CYCLES_BY_TIME);
        else if (!can_show_leak(process) && survivors_ran_long(process))
            judge_process(context, process, CUT_SECOND_HALF);
    }
}
