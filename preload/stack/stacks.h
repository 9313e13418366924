/* The different stacks that were captured. Each keeps its id for good. */
#pragma once

#include "stack/stack.h"

/* Constant once published. */
struct known_stack {
    uint64_t digest;
    const struct known_stack *next_in_bucket;
    uint32_t id;
    uint16_t count;
    bool truncated;
    uint64_t frames[];
};

/* Takes the unwinder's lock only for a new stack. Returns 0 if it is empty or finds no room. */
uint32_t stacks_intern(const struct stack *stack);

/* These take no lock. */
const struct known_stack *stacks_by_id(uint32_t id);
bool stacks_are_full(void);
