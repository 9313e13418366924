/* The rules that raise findings. Each has a file, and a row in findings.c. */
#pragma once

#include "findings/findings.h"

struct inquiry {
    const struct analysis *analysis;
    const struct process *largest;
    char *recording; /* its folder, for the commands that findings suggest */
    struct findings findings;
};

/* Takes over the finding's lines. */
void raise_finding(struct inquiry *inquiry, struct finding finding);
bool has_finding(const struct inquiry *inquiry, enum finding_kind kind);

#define SIZE(bytes) (size_text(bytes).text)

bool can_show_leak(const struct process *process);

typedef void finding_rule(struct inquiry *inquiry);

/* By folder: leaks/, latency/ and peak/. */
finding_rule ask_of_growth, ask_of_retention, ask_of_unrouted;
finding_rule ask_of_spills, ask_of_plan, ask_of_regrowth, ask_of_huge_pages, ask_of_arenas;
finding_rule ask_of_peak, ask_of_fragmentation, ask_of_limit;
