/* The rules that raise findings. Each has a file, and a row in findings.c. */
#pragma once

#include "findings/causes.h"
#include "findings/findings.h"
#include "passes/rows.h"
#include "util/cells.h"

/* What a rule has seen rise to the end. Those of one line of code become one finding. */
struct leak {
    const struct site *site; /* or NULL */
    const char *name;        /* of its owner in the account, if it has no site */
    enum owner_kind kind;
    bool is_estimate;
    bool is_on_device;
    bool is_one_buffer;        /* that grows */
    bool is_graph;             /* nodes of an autograd graph are among it */
    const struct cause *cache; /* the library's cache that it is, or NULL */
    bool is_level;             /* it is such a cache, and no longer rises */
    uint64_t bytes, from, to;
    uint64_t cycles, duration; /* of the rise; the first is 0 if there are none */
    uint64_t per_cycle;
    const struct process *process; /* NULL if it is the worst of all processes */
};

struct rule_context {
    const struct model *model;
    const struct process *largest;
    char *recording;   /* its folder, for the commands that findings suggest */
    const char *cycle; /* the word for one: "request", unless they are doubted */
    ARRAY(struct leak) leaks;
    struct findings findings;
};

/* Takes over the finding's lines. */
void add_finding(struct rule_context *context, struct finding finding);
bool cycles_can_show_leak(const struct cycles *cycles);

static inline bool can_show_leak(const struct process *process)
{
    return cycles_can_show_leak(&process->cycles);
}

/* A line that imports a module gets all that the import allocates, which may take many seconds. */
bool is_import(const struct sites *sites, const struct site *site);

/* Without cycles, a run of this length cannot be cleared, but it can show a large, steady rise. */
#define SHORT_RUN (3 * NS_PER_SECOND)

static inline bool has_finding(const struct rule_context *context, enum finding_kind kind)
{
    return findings_have(&context->findings, kind);
}

#define EXPANDABLE_SETTING "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"

#define SIZE(bytes) (size_text(bytes).text)

typedef void finding_rule(struct rule_context *context);

/* By folder: leaks/, latency/, peak/ and device/. */
finding_rule find_growth, find_accumulation, find_rise, state_leaks, find_garbage, find_retention;
finding_rule find_unrouted, find_free_heap, find_returned, find_doubt;
finding_rule doubt_replacement, find_slow_leak;
finding_rule find_spills, find_stale_plan, find_regrowth, find_huge_pages, find_arenas;
finding_rule find_misaligned;
finding_rule find_duplicates;
finding_rule find_peak, find_fragmentation, find_copied, find_kills, find_limit, find_asynchronous;
finding_rule find_gpu_failure, find_gpu_idle;
