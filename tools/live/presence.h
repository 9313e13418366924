/* What a process's list of mappings shows of tarn. Reading it walks no pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

struct presence {
    int error;             /* why the list cannot be read, or 0 */
    bool is_preloaded;     /* the interposer is there */
    ARRAY(uint64_t) pages; /* the addresses at which its live page may be */
    char *recording;       /* the file that it writes to now, by a path that works here; or NULL */
};

struct presence presence_of(uint64_t pid);
void presence_free(struct presence *presence);
