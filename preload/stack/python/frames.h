/* The calling thread's Python frames. It reads this thread's state only, with or without the GIL,
 * and changes nothing in the interpreter. */
#pragma once

#include "base/text.h"
#include "stack/modules.h"
#include "stack/python/layout.h"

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

/* Reads this interpreter's frames from now on, if it is a known build. `verdict` gets the build, or
 * else what was missing. */
bool python_adopt(const struct module *module, const struct link_map *object, struct text *verdict);

/* The last that was adopted. Constant once published. */
extern const struct interpreter *python_interpreter;

/* That interpreter's library and layout, or NULL if there is none or it was closed. */
const struct link_map *python_object(const struct layout **layout);

void python_capture(struct python_stack *stack);

/* One frame that runs code, for a caller that knows the interpreter to be loaded. */
struct python_place {
    uintptr_t frame, code;
    size_t instruction;
};

/* Both return false if there is no such frame. */
bool python_place_innermost(const struct layout *layout, struct python_place *place);
bool python_place_outer(const struct layout *layout, struct python_place *place);

/* The address of its first argument, from 3.11 on. It only tells objects apart. */
uintptr_t python_place_self(const struct layout *layout, const struct python_place *place);
