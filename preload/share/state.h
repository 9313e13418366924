/* The state of a process's sharing. */
#pragma once

#include "heap/heap.h"
#include "share/member.h"
#include "share/pieces.h"

struct sharing {
    struct heap *heap;
    uint64_t filters; /* of system calls, under which ptrace is known not to kill */

    /* Atomic. */
    bool is_loading;
    const char *forbidden;              /* why, or NULL */
    uint64_t passes_asked, passes_done; /* by threads that wait under pressure */

    /* Guarded by the heap's lock. */
    size_t awaited_at; /* the most bytes at which a thread has waited */
    bool has_said_full;
    struct pieces pieces;

    /* The decay thread's own. */
    struct member member;
    size_t cursor;       /* of the pass over the pieces */
    uint64_t pass;       /* what was asked for as it began */
    uint64_t resumes_at; /* after a setback */
    unsigned setbacks;   /* in a row */
    const char *outcome, *reason, *said_reason;
};

extern HIDDEN struct sharing sharing;

/* Work on a piece is done on a copy, without the heap's lock. Storing it fails if the piece has
 * been changed or freed since, or is no longer active. */
struct piece sharing_fetch(size_t index);
bool sharing_store(size_t index, struct piece *piece);
