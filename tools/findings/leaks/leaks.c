/* Makes one finding of all that has one cause, which is a line of code unless the stacks tell more,
 * and names its cure. */
#include <stdlib.h>

#include "findings/rules.h"
#include "util/files.h"
#include "util/words.h"

#define HOLDERS "(a list, cache, queue or stored exception)"

/* Whether an operator made it inside a module's call, and autograd may have been on. */
static bool may_be_activation(const struct sites *sites, const struct leak *leak)
{
    if (leak->kind != OWNER_BUFFERS || leak->site->operator_name == NULL ||
        !cause_matches(&CAUSES[CAUSE_AUTOGRAD], sites, leak->site))
        return false;
    struct frame_walk walk = {sites, leak->site, 0, 0};
    for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;)
        if (frame->is_python && frame->file != NULL &&
            ends_with(frame->file, "torch/nn/modules/module.py"))
            return true;
    return false;
}

enum autograd {
    AUTOGRAD_UNSEEN,
    AUTOGRAD_LIKELY,
    AUTOGRAD_SEEN
};

/* The caller never sees the tensors between a module's layers, so if those of several operators
 * leak, the graph most likely keeps them. Its nodes are small, and only a long one is sampled. */
static enum autograd judge_autograd(const struct rule_context *context)
{
    enum autograd verdict = AUTOGRAD_UNSEEN;
    const char *last = NULL;
    for (size_t index = 0; index < context->leaks.count; index++) {
        const struct leak *leak = &context->leaks.items[index];
        if (leak->is_graph)
            return AUTOGRAD_SEEN;
        if (leak->cache != NULL || !may_be_activation(&context->model->sites, leak))
            continue;
        verdict = last != NULL && last != leak->site->operator_name ? AUTOGRAD_LIKELY : verdict;
        last = leak->site->operator_name;
    }
    return verdict;
}

struct group {
    struct leak sum; /* of one process, with the site and the kind of its largest part */
    uint64_t largest;
    uint64_t all_bytes; /* in all processes */
    enum autograd autograd;
};

static uint64_t rise_of(const struct leak *leak)
{
    return leak->to - leak->from;
}

static void add_to_group(struct group *group, const struct leak *leak)
{
    struct leak *sum = &group->sum;
    group->all_bytes += leak->bytes;
    /* Workers leak alike, so the rate is that of one. */
    if (sum->process != NULL && leak->process != NULL && sum->process != leak->process)
        return;
    struct leak before = *sum;
    if (before.site == NULL || rise_of(leak) > group->largest) {
        *sum = *leak;
        group->largest = rise_of(leak);
    }
    sum->process = leak->process != NULL ? leak->process : before.process;
    sum->from = before.from + leak->from;
    sum->to = before.to + leak->to;
    sum->per_cycle = before.per_cycle + leak->per_cycle;
    sum->is_estimate = before.is_estimate || leak->is_estimate;
}

/* A view is a few bytes that no sample finds, so the recording shows only that there can be one. */
static const struct cause *possible_view(const struct sites *sites, const struct leak *leak)
{
    for (enum cause_name name = CAUSE_TORCH_VIEW; name <= CAUSE_NUMPY_VIEW; name++)
        if (leak->kind == OWNER_BUFFERS && !leak->is_one_buffer &&
            cause_matches(&CAUSES[name], sites, leak->site))
            return &CAUSES[name];
    return NULL;
}

static char *cure_of(const struct rule_context *context, const struct group *group)
{
    const struct leak *sum = &group->sum;
    if (group->autograd != AUTOGRAD_UNSEEN)
        return must_format("%s: %s%s", CAUSES[CAUSE_AUTOGRAD].reason, CAUSES[CAUSE_AUTOGRAD].cure,
                           group->autograd == AUTOGRAD_SEEN
                               ? ""
                               : "; if gradients are off, drop what still refers to these tensors");
    const struct cause *view = possible_view(&context->model->sites, sum);
    if (view != NULL)
        return must_format("drop what still refers to these buffers " HOLDERS
                           ". %s: %s. Then: tarn check %s --max-leak 0",
                           view->reason, view->cure, context->recording);
    const char *what =
        sum->kind == OWNER_STACKS ? "join or detach each thread that ends, or use a pool of threads"
        : sum->kind == OWNER_SHARED_MEMORY  ? "unmap and unlink shared memory once it has been read"
        : sum->kind == OWNER_MAPPINGS       ? "unmap these mappings"
        : sum->kind == OWNER_SMALL_BLOCKS   ? "free these blocks, or drop what still refers to them"
        : sum->kind == OWNER_PYTHON_OBJECTS ? "drop what still refers to these objects " HOLDERS
        : sum->is_one_buffer                ? "drop what still refers to this growing buffer"
        : sum->site != NULL && sum->site->named_after->is_python
            ? "drop what still refers to these buffers " HOLDERS
            : "free these buffers, or drop what still refers to them";
    return must_format("%s, then: tarn check %s --max-leak 0", what, context->recording);
}

static void state_cache(struct rule_context *context, const struct group *group)
{
    const struct leak *sum = &group->sum;
    char *label = site_label(sum->site);
    add_finding(context,
                (struct finding){
                    .kind = FINDING_LIBRARY_CACHE,
                    .is_problem = true,
                    .bytes = group->all_bytes,
                    .bytes_per_cycle = sum->is_level ? 0 : sum->per_cycle,
                    .site = sum->site,
                    .summary = must_format("%s%s in %s%s", sum->is_estimate ? "~" : "",
                                           SIZE(group->all_bytes), sum->cache->holder,
                                           sum->is_level ? "" : ", and rising"),
                    .evidence = must_format("%s Most came from %s.", sum->cache->reason, label),
                    .next = cause_advice(sum->cache, context->model),
                });
    free(label);
}

/* The line that keeps the memory is often in one of them. */
static char *callers_of(const struct site *site)
{
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    for (size_t index = 0; site != NULL && index < SITE_CALLERS; index++) {
        const struct frame *caller = site->callers[index];
        if (caller != NULL)
            text_add(&text, "%s %s (%s:%u)", index == 0 ? " Called by" : ", from", caller->name,
                     path_name(caller->file), caller->line);
    }
    return must_format("%.*s%s", (int)text.length, line, text.length != 0 ? "." : "");
}

static void state_leak(struct rule_context *context, const struct group *group)
{
    const struct leak *sum = &group->sum;
    const char *about = sum->is_estimate ? "~" : "";
    char *label = sum->site != NULL ? site_label(sum->site) : must_format("%s", sum->name);
    bool by_cycles =
        sum->cycles != 0 && !(context->findings.cycles.is_doubtful && sum->duration != 0);
    char *callers = callers_of(sum->site);
    char *rate = by_cycles ? must_format("%s%s per %s", about, SIZE(sum->per_cycle), context->cycle)
                           : must_format("%s%s a minute", about,
                                         SIZE((uint64_t)((double)rise_of(sum) * 60 * NS_PER_SECOND /
                                                         (double)max_size(sum->duration, 1))));
    char *span = by_cycles ? must_format("%s %ss", count_cell(sum->cycles).text, context->cycle)
                           : must_format("%s", time_cell(sum->duration).text);
    add_finding(context,
                (struct finding){
                    .kind = sum->is_on_device ? FINDING_GPU_LEAK : FINDING_LEAK,
                    .is_problem = true,
                    .bytes = group->all_bytes,
                    .bytes_per_cycle = sum->per_cycle,
                    .site = sum->site,
                    .summary = must_format("Leak of %s%s, from %s", rate,
                                           sum->is_on_device ? " on the GPU" : "", label),
                    .evidence = must_format("Its %s rose from %s%s to %s%s over %s, to the end.%s",
                                            OWNER_KIND_WORDS[sum->kind], about, SIZE(sum->from),
                                            about, SIZE(sum->to), span, callers),
                    .next = cure_of(context, group),
                });
    free(label);
    free(callers);
    free(rate);
    free(span);
}

static void state_those(struct rule_context *context, enum autograd autograd, bool on_device)
{
    struct intern keys = {0};
    /* The caches and the graph have the places of their causes, and the lines come after. */
    ARRAY(struct group) groups = {0};
    for (size_t index = 0; index < context->leaks.count; index++) {
        const struct leak *leak = &context->leaks.items[index];
        if (leak->is_on_device != on_device)
            continue;
        if (leak->site == NULL) {
            state_leak(context, &(struct group){.sum = *leak, .all_bytes = leak->bytes});
            continue;
        }
        bool in_graph = leak->cache == NULL && autograd != AUTOGRAD_UNSEEN &&
                        (leak->is_graph || leak->site->operator_name != NULL);
        size_t number = leak->cache != NULL ? (size_t)(leak->cache - CAUSES)
                        : in_graph          ? CAUSE_AUTOGRAD
                                            : CAUSE_COUNT + site_line_number(&keys, leak->site);
        struct group *group = ARRAY_AT(groups, number);
        group->autograd = in_graph ? autograd : AUTOGRAD_UNSEEN;
        add_to_group(group, leak);
    }
    for (size_t index = 0; index < groups.count; index++)
        if (groups.items[index].sum.site != NULL)
            (index < CAUSE_CACHE_COUNT ? state_cache : state_leak)(context, &groups.items[index]);
    free(groups.items);
    intern_clear(&keys);
}

void state_leaks(struct rule_context *context)
{
    enum autograd autograd = judge_autograd(context);
    state_those(context, autograd, false);
    state_those(context, autograd, true);
}
