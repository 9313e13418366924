/* A line whose small blocks, objects or mappings pile up, or whose buffers do in a long run without
 * cycles; and a library's cache that does so, or is large. passes/survivors.h has the idea. */
#include <stdlib.h>

#include "findings/rules.h"
#include "passes/survivors.h"
#include "util/words.h"

#define LEAST_BYTES (4 * MIB)
#define LEAST_COUNT 12
#define LEAST_FILLING (8 * MIB)
#define LEAST_LEVEL_CACHE (32 * MIB)
#define LEAST_IN_SHORT_RUN (8 * MIB)

/* The part of a mapping's or a buffer's size that is resident. It is 0 for an allocator's own
 * mappings, which the account gives to the blocks in them. */
static double resident_part(const struct account *account, const struct survivors *of)
{
    uint64_t bytes = 0;
    uint64_t requested = 1;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->kind != owner_kind_of(of->kind) || owner->site == NULL ||
            !sites_share_line(owner->site, of->site) ||
            (of->kind == DOMAIN_MAPPINGS && owner->site->locations[0] != of->site->locations[0]))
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
           of->replaced < (early + late) / 2 && late >= early / 2 && early >= late / 5 * 2;
}

bool is_import(const struct sites *sites, const struct site *site)
{
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame;
         (frame = frame_walk_next(&walk)) != NULL && frame != site->named_after;)
        if (frame->is_python && starts_with(frame->name, "_find_and_load"))
            return true;
    return false;
}

/* Autograd's layer of an operator allocates nothing itself but the node for its gradient. */
static bool is_graph_node(const struct sites *sites, const struct site *site)
{
    struct frame_walk walk = {sites, site, 0, 0};
    const struct frame *frame = frame_walk_next(&walk);
    return frame != NULL && patterns_match(CAUSES[CAUSE_AUTOGRAD].functions, frame->name);
}

/* Or a library's cache, from whichever lines. */
struct line {
    struct survivors sum; /* with the site and the kind of the largest part */
    uint64_t largest;
    bool is_graph;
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
    line->sum.replaced += (uint64_t)((double)of->replaced * factor);
    line->sum.count += of->count;
    for (size_t part = 0; part < QUARTERS; part++)
        line->sum.bytes[part] += (uint64_t)((double)of->bytes[part] * factor);
}

static bool is_leak(const struct survivors *sum, const struct quarters *quarters,
                    const struct process *process)
{
    return piles_up(sum) && (quarters->cycles != 0 || survivors_ran_long(process) ||
                             (process->last_time - process->first_time >= SHORT_RUN &&
                              sum_of(sum) >= LEAST_IN_SHORT_RUN));
}

/* A cache's hash table doubles now and then, so its quarters need not be even. */
static bool is_filling(const struct survivors *sum)
{
    for (size_t part = 0; part < QUARTERS; part++)
        if (sum->bytes[part] == 0)
            return false;
    return sum_of(sum) >= LEAST_FILLING && sum->replaced < sum_of(sum) / 2 &&
           sum->bytes[QUARTERS - 1] >= sum_of(sum) / 20;
}

static struct leak leak_of(const struct line *line, const struct quarters *quarters,
                           const struct process *process)
{
    const struct survivors *sum = &line->sum;
    return (struct leak){
        .site = sum->site,
        .kind = owner_kind_of(sum->kind),
        .is_estimate = sum->is_sampled,
        .is_on_device = sum->kind == DOMAIN_DEVICE,
        .is_graph = line->is_graph,
        .bytes = sum->earlier + sum_of(sum),
        .from = sum->earlier + min_size(sum->replaced, sum_of(sum)),
        .to = sum->earlier + sum_of(sum),
        .cycles = quarters->cycles,
        .duration = quarters->duration,
        .per_cycle = quarters->cycles != 0
                         ? max_size(excess(sum_of(sum), sum->replaced) / quarters->cycles, 1)
                         : 0,
        .process = process,
    };
}

/* Returns whether it found any. */
static bool judge_process(struct rule_context *context, const struct process *process,
                          enum quarter_cut cut)
{
    const struct sites *sites = &context->model->sites;
    size_t before = context->leaks.count;
    /* Given cycles, growth.c has judged the floors of buffers, which are exact. In a short run
     * without, they may be weights that are being loaded. */
    bool takes_buffers = cut == CUT_SECOND_HALF && survivors_ran_long(process);
    struct quarters quarters = survivors_of(context->model, process, cut);
    struct intern keys = {0};
    ARRAY(struct line) lines = {0};
    struct line caches[CAUSE_CACHE_COUNT] = {0};
    for (size_t index = 0; index < quarters.all.count; index++) {
        const struct survivors *of = &quarters.all.items[index];
        if (of->site->depth == 0 || is_import(sites, of->site))
            continue;
        const struct cause *cache = cause_of_cache(sites, of->site, of->kind);
        if (of->kind == DOMAIN_BUFFERS && !takes_buffers && cache == NULL)
            continue;
        /* The same goes for a GPU, which has cycles of its own. */
        if (of->kind == DOMAIN_DEVICE && (cycles_can_show_leak(&process->device_cycles) ||
                                          (cut == CUT_SECOND_HALF && !takes_buffers)))
            continue;
        double factor = of->kind == DOMAIN_MAPPINGS || (of->kind == DOMAIN_BUFFERS && cache != NULL)
                            ? resident_part(&context->model->account, of)
                            : 1;
        if (factor == 0)
            continue;
        size_t number = 2 * site_line_number(&keys, of->site) + (of->kind == DOMAIN_DEVICE);
        struct line *line = cache != NULL ? &caches[cache - CAUSES] : ARRAY_AT(lines, number);
        add_to_line(line, of, factor);
        line->is_graph |= of->count != 0 && is_graph_node(sites, of->site);
    }
    for (size_t index = 0; index < lines.count; index++)
        if (is_leak(&lines.items[index].sum, &quarters, process))
            *ARRAY_PUSH(context->leaks) = leak_of(&lines.items[index], &quarters, process);
    for (size_t index = 0; index < CAUSE_CACHE_COUNT; index++) {
        struct leak leak = leak_of(&caches[index], &quarters, process);
        leak.cache = &CAUSES[index];
        const struct survivors *sum = &caches[index].sum;
        leak.is_level = !is_leak(sum, &quarters, process) && !is_filling(sum);
        if (!leak.is_level || leak.bytes >= LEAST_LEVEL_CACHE)
            *ARRAY_PUSH(context->leaks) = leak;
    }
    free(lines.items);
    free(quarters.all.items);
    intern_clear(&keys);
    return context->leaks.count != before;
}

void find_accumulation(struct rule_context *context)
{
    for (size_t index = 0; index < context->model->processes.count; index++) {
        const struct process *process = &context->model->processes.items[index];
        if (!can_show_leak(process))
            judge_process(context, process, CUT_SECOND_HALF);
        else if (!judge_process(context, process, CUT_BY_CYCLES))
            judge_process(context, process, CUT_CYCLES_BY_TIME);
    }
}
