/* Makes one finding of all that leaks from one line of code, and names the cure where the stacks
 * tell the cause. */
#include <stdlib.h>

#include "findings/rules.h"
#include "util/words.h"

/* Operators of a module make the tensors between its layers, which the caller never sees. Only the
 * autograd graph can keep those of several operators. */
static bool is_inside_module(const struct sites *sites, const struct site *site)
{
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame;
         site->operator_name != NULL && (frame = frame_walk_next(&walk)) != NULL;)
        if (frame->is_python && ends_with(frame->file, "torch/nn/modules/module.py"))
            return true;
    return false;
}

struct cause {
    struct leak sum; /* of one process, with the site and the kind of its largest part */
    uint64_t largest;
    uint64_t all_bytes;          /* in all processes */
    const char *module_operator; /* the first that leaks inside a module */
    bool is_autograd;
};

static uint64_t rise_of(const struct leak *leak)
{
    return leak->to - leak->from;
}

static void add_to_cause(struct cause *cause, const struct leak *leak, const struct sites *sites)
{
    struct leak *sum = &cause->sum;
    cause->all_bytes += leak->bytes;
    if (leak->kind == OWNER_BUFFERS && is_inside_module(sites, leak->site)) {
        cause->is_autograd |=
            cause->module_operator != NULL && cause->module_operator != leak->site->operator_name;
        cause->module_operator = leak->site->operator_name;
    }
    /* Workers leak alike, so the rate is that of one. */
    if (sum->process != NULL && leak->process != NULL && sum->process != leak->process)
        return;
    struct leak before = *sum;
    if (before.site == NULL || rise_of(leak) > cause->largest) {
        *sum = *leak;
        cause->largest = rise_of(leak);
    }
    sum->process = leak->process != NULL ? leak->process : before.process;
    sum->from = before.from + leak->from;
    sum->to = before.to + leak->to;
    sum->per_cycle = before.per_cycle + leak->per_cycle;
    sum->is_estimate = before.is_estimate || leak->is_estimate;
}

static char *cure_of(const struct rule_context *context, const struct cause *cause)
{
    const struct leak *sum = &cause->sum;
    if (cause->is_autograd)
        return must_format("a kept result holds its autograd graph, with every activation behind "
                           "it: serve under torch.inference_mode()");
    const char *what =
        sum->kind == OWNER_MAPPINGS         ? "unmap these mappings"
        : sum->kind == OWNER_SMALL_BLOCKS   ? "free these blocks, or drop what refers to them"
        : sum->kind == OWNER_PYTHON_OBJECTS ? "drop what still refers to these objects"
        : sum->is_one_buffer                ? "drop what still refers to this growing buffer"
        : sum->site->named_after->is_python
            ? "drop what still refers to these buffers (a slice or view keeps its "
              "whole base: keep a clone or copy of it)"
            : "drop what still refers to these buffers";
    return must_format("%s, then: tarn check %s --max-leak 0", what, context->recording);
}

static void state(struct rule_context *context, const struct cause *cause)
{
    const struct leak *sum = &cause->sum;
    const char *about = sum->is_estimate ? "~" : "";
    char *label = site_label(sum->site);
    char *rate = sum->cycles != 0
                     ? must_format("%s%s per cycle", about, SIZE(sum->per_cycle))
                     : must_format("%s%s a minute", about,
                                   SIZE((uint64_t)((double)rise_of(sum) * 60 * NS_PER_SECOND /
                                                   (double)max_size(sum->duration, 1))));
    char *span = sum->cycles != 0 ? must_format("%s cycles", count_cell(sum->cycles).text)
                                  : must_format("%s", time_cell(sum->duration).text);
    add_finding(context,
                (struct finding){
                    .kind = FINDING_LEAK,
                    .is_problem = true,
                    .bytes = cause->all_bytes,
                    .bytes_per_cycle = sum->per_cycle,
                    .site = sum->site,
                    .summary = must_format("Leak of %s, from %s", rate, label),
                    .evidence = must_format("Its %s rose from %s%s to %s%s over %s, to the end.",
                                            OWNER_KIND_WORDS[sum->kind], about, SIZE(sum->from),
                                            about, SIZE(sum->to), span),
                    .next = cure_of(context, cause),
                });
    free(label);
    free(rate);
    free(span);
}

void state_leaks(struct rule_context *context)
{
    struct intern keys = {0};
    ARRAY(struct cause) causes = {0};
    for (size_t index = 0; index < context->leaks.count; index++) {
        const struct leak *leak = &context->leaks.items[index];
        size_t number = site_line_number(&keys, leak->site);
        add_to_cause(ARRAY_AT(causes, number), leak, &context->model->sites);
    }
    for (size_t index = 0; index < causes.count; index++)
        state(context, &causes.items[index]);
    free(causes.items);
    intern_clear(&keys);
}
