/* The rules that raise findings. Each has a file, and a row in findings.c. */
#pragma once

#include "findings/findings.h"
#include "passes/rows.h"
#include "util/cells.h"

struct rule_context {
    const struct model *model;
    const struct process *largest;
    char *recording; /* its folder, for the commands that findings suggest */
    struct findings findings;
};

/* Takes over the finding's lines. */
void add_finding(struct rule_context *context, struct finding finding);
bool has_finding(const struct rule_context *context, enum finding_kind kind);
bool can_show_leak(const struct process *process);

#define SIZE(bytes) (size_text(bytes).text)

typedef void finding_rule(struct rule_context *context);

/* By folder: leaks/, latency/ and peak/. */
finding_rule find_growth, find_retention, find_unrouted;
finding_rule find_spills, find_stale_plan, find_regrowth, find_huge_pages, find_arenas;
finding_rule find_peak, find_fragmentation, find_limit, find_asynchronous;
