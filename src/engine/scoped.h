/* A workspace in its scoped use: a bump allocator whose block learns its size from the cycles
 * before. tarn.h gives the rules. Takes no lock. */
#pragma once

#include "tarn.h"

struct scoped {
    const tarn_workspace_options *options; /* with alignment, limit and backing filled in */
    char *block;
    bool owns_block;
    size_t capacity;
    size_t offset;
    size_t demand;

    struct scoped_spill *spill_list;
    size_t spilled;

    /* For learning once. */
    bool entered;
    size_t cycles;
    size_t peak_demand;
    bool learnt;

    uint64_t growths;
    uint64_t spills;
};

tarn_status scoped_init(struct scoped *workspace, const tarn_workspace_options *options);
void scoped_destroy(struct scoped *workspace);

tarn_status scoped_alloc(struct scoped *workspace, size_t size, void **data);
tarn_status scoped_enter(struct scoped *workspace);
void scoped_leave(struct scoped *workspace);
tarn_status scoped_expand(struct scoped *workspace, size_t capacity);
