/* The rules that raise findings, a file for each question. */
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

/* Leaks, caches, retention, and the same rise outside tarn. */
void ask_what_is_kept(struct inquiry *inquiry);

/* Spills, a stale plan, regrowth, huge pages and arenas. */
void ask_what_is_slow(struct inquiry *inquiry);

/* The peak, fragmentation and the container's limit. It comes last, as it draws on the others. */
void ask_what_is_large(struct inquiry *inquiry);
