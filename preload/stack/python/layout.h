/* Recognises a CPython, and tells where its frames, code objects and strings keep their fields.
 * tests/adapters/python.bats compares what is read with what the interpreter itself reports. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* Every CPython exports it. */
#define PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

/* What the allocators' debug hooks, as of -X dev, add to each block. */
#define PYTHON_DEBUG_PADDING (3 * sizeof(size_t))

/* Offsets in bytes, unless told otherwise. */
struct layout {
    unsigned minor; /* of Python 3 */
    bool free_threaded;
    int (*is_initialized)(void);
    void *(*thread_state)(void);
    uintptr_t code_type, string_type, bytes_type; /* addresses */

    size_t object_type;
    size_t thread_frame;  /* not in 3.11 and 3.12, where the C frame has it */
    size_t thread_cframe; /* up to 3.12: a record on the C stack for each evaluation */
    size_t cframe_frame, cframe_previous;
    size_t frame_previous, frame_code, frame_instruction;
    size_t frame_owner; /* in 3.11, whether the frame is the first of its evaluation */
    size_t frame_copy;  /* which thread's copy of the bytecode it runs; 0 if there is only one */
    size_t code_file, code_name, code_lines, code_first_line, code_bytecode, code_copies;
    size_t code_serial; /* co_version, which counts the code objects made; 0 before 3.12 */
    size_t bytes_size, bytes_data;
    size_t string_length, string_state, string_ascii_data, string_other_data;
    unsigned string_state_shift; /* the bit at which its width starts */
};

/* Appends the build to `verdict`, or else returns false and appends what was missing. */
bool layout_recognise(const struct link_map *interpreter, struct layout *layout,
                      struct text *verdict);
