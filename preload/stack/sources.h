/* The lines of interpreted programs that stacks have passed through. Each keeps its id for good. */
#pragma once

#include "base/parse.h"

/* Constant once published. */
struct source {
    uint32_t id;
    uint32_t line;
    struct slice text; /* the function, a NUL, and the file, which a NUL follows */
    const struct source *next_in_bucket;
};

/* Under the unwinder's lock. Returns 0 when the table is full. */
uint32_t sources_intern(struct slice text, uint32_t line);

/* Takes no lock. */
const struct source *sources_by_id(uint64_t id);

/* Whether a source was ever refused. */
bool sources_overflowed(void);
