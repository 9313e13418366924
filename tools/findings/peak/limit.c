/* The memory limit that a container needs for this run. */
#include "findings/rules.h"
#include "passes/container.h"

/* The processes' own samples can miss a peak. The kernel's high-water marks and the readings give
 * floors. */
static uint64_t measured_floor(const struct model *model)
{
    const struct account *account = &model->account;
    uint64_t most = account_most_resident(account);
    for (size_t index = 0; index < model->processes.count; index++)
        most = max_size(most, model->processes.items[index].peak_resident);
    for (size_t index = 0; index < account->points.count; index++) {
        const struct account_point *point = &account->points.items[index];
        for (size_t place = 0; point->reading != NULL && place < point->reading->processes.count;
             place++)
            most = max_size(most, point->reading->processes.items[place].peak_resident);
    }
    return most;
}

static uint64_t most_unreclaimable(const struct account *account)
{
    uint64_t most = 0;
    for (size_t index = 0; index < account->points.count; index++)
        most = max_size(most, account_unreclaimable(&account->points.items[index]));
    return most;
}

static char *evidence_of(const struct rule_context *context, struct container container,
                         bool is_raised)
{
    const uint64_t *parts = context->largest->resident.parts;
    uint64_t routed = container_routed_need(context->largest);
    uint64_t live = min_size(context->largest->counters.of[COUNTER_PEAK_LIVE_BYTES], routed);
    if (container.unshared_limit > container.limit)
        return must_format(CONTAINER_SHARING_NOTE, container.unshared_limit / MIB);
    if (is_raised)
        return must_format("That is the most that the kernel counted, without the page cache.");
    return must_format("%s: %s of buffers, %s idle, %s other data, %s files and shared memory.",
                       context->model->processes.count == 1 ? "At its peak" : "In one process",
                       SIZE(live), SIZE(routed - live), SIZE(parts[PART_UNROUTED]),
                       SIZE(parts[PART_FILES]));
}

/* Such a run does not tell what it would have needed. */
static bool ran_out(const struct findings *findings)
{
    for (size_t index = 0; index < findings->all.count; index++)
        if (findings->all.items[index].is_problem &&
            findings->all.items[index].kind == FINDING_OUT_OF_MEMORY)
            return true;
    return findings_have(findings, FINDING_OOM_KILL);
}

void find_limit(struct rule_context *context)
{
    if (context->largest->resident.bytes == 0 || ran_out(&context->findings))
        return;
    struct container container = container_of(context->model, NULL);
    uint64_t floor = measured_floor(context->model);
    bool is_raised = floor > container.need + container.need / 20;
    container.need = max_size(container.need, floor);
    /* The kernel drops the pages of files before it kills, so they are part of the headroom. */
    uint64_t files = min_size(context->largest->resident.parts[PART_FILES], container.need);
    uint64_t fixed = max_size(container.need - files, most_unreclaimable(&context->model->account));
    container.limit = max_size(container_limit_for(fixed), align_up(container.need, LIMIT_STEP));
    uint64_t mib = container.limit / MIB;
    bool rises = has_finding(context, FINDING_LEAK);
    for (size_t index = 0; index < context->findings.all.count; index++) {
        const struct finding *other = &context->findings.all.items[index];
        rises |= other->bytes_per_cycle != 0 && other->kind != FINDING_GPU_LEAK;
    }
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_LIMIT,
            .bytes = container.need,
            .limit = container.limit,
            .summary =
                rises ? must_format("No container limit holds while memory rises; "
                                    "this run alone needs %lu MiB",
                                    mib)
                      : must_format(
                            "A container limit of %lu MiB covers this run, which reached %s of RSS",
                            mib, SIZE(container.need)),
            .evidence = evidence_of(context, container, is_raised),
            .next = must_format("docker run --memory %lum, or limits.memory: %luMi", mib, mib),
        });
}
