/* CUDA out of memory: what was asked for, who held the rest, and which cure fits. */
#include <stdlib.h>

#include "findings/rules.h"
#include "passes/devices/accounts.h"

#define MOST_HOLDERS 2

/* What PyTorch asks of the driver is rounded up by less than this. */
#define MOST_ROUNDING (20 * MIB)

struct post_mortem {
    const struct device_account *account;
    const struct device_failure *failure;
    struct device_owners owners;
    uint64_t elsewhere; /* in use on the device, and not seen in this process */
};

static char *evidence_of(const struct post_mortem *post)
{
    const struct device_failure *failure = post->failure;
    const uint64_t *kinds = post->owners.kinds;
    char line[32 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    if (failure->capacity != 0)
        text_add(&text, "%s of %s was free. ", SIZE(failure->free), SIZE(failure->capacity));
    text_add(&text, "Pid %lu had %s in use", post->account->pid,
             SIZE(kinds[DEVICE_OWNER_TENSORS] + kinds[DEVICE_OWNER_DIRECT]));
    if (kinds[DEVICE_OWNER_IDLE] != 0)
        text_add(&text, " and %s idle in PyTorch's cache", SIZE(kinds[DEVICE_OWNER_IDLE]));
    if (failure->largest_gap != 0)
        text_add(&text, ", in pieces of up to %s", SIZE(failure->largest_gap));
    if (post->elsewhere != 0)
        text_add(&text, "; contexts, libraries and other processes had %s", SIZE(post->elsewhere));
    text_add(&text, ".");
    for (size_t index = 0, shown = 0; index < post->owners.all.count && shown < MOST_HOLDERS;
         index++) {
        const struct device_owner *owner = &post->owners.all.items[index];
        if (owner->site != NULL && owner->bytes >= post->owners.total / 20)
            text_add(&text, "%s %s from %s", shown++ == 0 ? " Most was" : ", and",
                     SIZE(owner->bytes), owner->name);
    }
    return must_format("%s%s", line, line[text.length - 1] != '.' ? "." : "");
}

static const struct finding *leak_behind(const struct rule_context *context,
                                         const struct post_mortem *post)
{
    const struct finding *leak = NULL;
    for (size_t index = 0; index < context->findings.all.count; index++) {
        const struct finding *other = &context->findings.all.items[index];
        uint64_t lacking = excess(post->failure->size, post->failure->free);
        if (other->kind == FINDING_GPU_LEAK && other->bytes >= lacking &&
            other->bytes > (leak != NULL ? leak->bytes : post->owners.total / 5))
            leak = other;
    }
    return leak;
}

static bool is_capped(const struct device_failure *failure)
{
    return failure->part == DEVICE_TENSORS && failure->free >= failure->size + MOST_ROUNDING;
}

static bool is_fragmented(const struct device_failure *failure)
{
    return failure->expandable_need != 0 &&
           failure->expandable_need <=
               failure->levels.reserved + (is_capped(failure) ? 0 : failure->free);
}

static char *cure_of(const struct rule_context *context, const struct post_mortem *post)
{
    const struct device_failure *failure = post->failure;
    uint64_t idle = post->owners.kinds[DEVICE_OWNER_IDLE];
    if (is_capped(failure))
        return must_format("the GPU had room, so the program's own limit refused it: raise "
                           "torch.cuda.set_per_process_memory_fraction, or use less");
    if (failure->part == DEVICE_DIRECT && idle + failure->free >= failure->size && idle != 0)
        return must_format("PyTorch's cache is of no use to other libraries: call "
                           "torch.cuda.empty_cache() before they allocate");
    const char *own = cause_matches(&CAUSES[CAUSE_LOADING], &context->model->sites, failure->site)
                          ? CAUSES[CAUSE_LOADING].cure
                          : "lower the batch size or the input's length";
    if (post->elsewhere > post->owners.total && post->elsewhere + failure->free >= failure->size)
        return must_format(
            "most of the GPU is held by what tarn does not see in this process: look "
            "for other processes with nvidia-smi, or %s",
            own);
    uint64_t lacking = excess(failure->size, failure->free + idle);
    return lacking != 0 && failure->capacity != 0
               ? must_format("%s; at least %s is lacking", own, SIZE(lacking))
               : must_format("%s", own);
}

static void explain(struct rule_context *context, const struct device_account *account)
{
    const struct device_failure *failure = &account->use->failure;
    struct post_mortem post = {account, failure, .owners = device_owners_at_failure(account->use)};
    post.elsewhere = excess(failure->capacity - failure->free, post.owners.total);
    const struct finding *leak = leak_behind(context, &post);
    bool fragmented = leak == NULL && is_fragmented(failure);
    char *label = site_label(failure->site);
    char *times = failure->count > 1 ? must_format(" (%s times)", count_cell(failure->count).text)
                                     : must_format("%s", "");
    add_finding(
        context,
        (struct finding){
            .kind = fragmented ? FINDING_GPU_FRAGMENTATION : FINDING_GPU_OUT_OF_MEMORY,
            /* Libraries try large workspaces first, and make do with less. */
            .is_problem = failure->part == DEVICE_TENSORS || !failure->went_on,
            .bytes = failure->size,
            .site = leak != NULL ? leak->site : failure->site,
            .summary = must_format("GPU %lu ran out of memory%s%s: %s for %s", account->use->number,
                                   fragmented ? " by fragmentation" : "", times,
                                   SIZE(failure->size), label),
            .evidence = evidence_of(&post),
            .next = leak != NULL ? must_format("no GPU is large enough until this is fixed: %s",
                                               leak->summary)
                    : fragmented ? must_format("set %s, with which this would have fitted",
                                               EXPANDABLE_SETTING)
                                 : cure_of(context, &post),
        });
    free(label);
    free(times);
    device_owners_free(&post.owners);
}

/* Workers fail alike, so the largest stands for all. */
void find_gpu_failure(struct rule_context *context)
{
    const struct device_accounts *accounts = &context->model->devices;
    const struct device_account *chosen = NULL;
    for (size_t index = accounts->all.count; index-- != 0;) {
        const struct device_use *use = accounts->all.items[index].use;
        if (use != NULL && use->failure.count != 0 &&
            (chosen == NULL || use->failure.part == DEVICE_TENSORS || !use->failure.went_on))
            chosen = &accounts->all.items[index];
    }
    if (chosen != NULL)
        explain(context, chosen);
}
