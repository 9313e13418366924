/* Keeps a process's place in a plan's steps, from nothing but the sizes that it asks for. It only
 * advises: whether a step's offset is free is for the workspace to say. */
#pragma once

#include "format/plan.h"

#define PLAN_CURSOR_HISTORY 12

/* It starts zeroed. */
struct plan_cursor {
    size_t next;                          /* the step that is expected */
    size_t misses;                        /* gets since the last one that was a step */
    uint64_t recent[PLAN_CURSOR_HISTORY]; /* sizes, the latest first */
};

/* Returns the step that this get is taken to be, or NULL for an unexpected one. */
const struct plan_step *plan_cursor_advance(struct plan_cursor *cursor, const struct plan *plan,
                                            uint64_t size);

/* Whether the latest get, if it has no offset or that is taken, should keep clear of the steps. */
bool plan_cursor_keeps_apart(const struct plan_cursor *cursor, const struct plan *plan,
                             uint64_t size);
