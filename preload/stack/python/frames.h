/* The calling thread's Python frames. It reads this thread's state only, with or without the GIL,
 * and changes nothing in the interpreter. */
#pragma once

#include "stack/modules.h"

/* Of a deeper stack, the middle is left out. */
#define PYTHON_INNER_FRAMES 72
#define PYTHON_OUTER_FRAMES 24

struct python_stack {
    const struct module *interpreter;
    uint32_t count;
    bool truncated;

    /* Innermost first. The anchor is an address in the native frame that evaluates the source's
     * frame, or 0 if unknown. */
    uint32_t sources[PYTHON_INNER_FRAMES + PYTHON_OUTER_FRAMES];
    uintptr_t anchors[PYTHON_INNER_FRAMES + PYTHON_OUTER_FRAMES];
};

/* Looks at a module that the unwinder has just added. Returns whether its frames will be read. */
bool python_meet(const struct module *module, const struct link_map *object);

void python_capture(struct python_stack *stack);
