/* Finds buffers that pile up late in a run whose cycles were guessed. Those may be the ticks of a
 * timer or the imports, with all the real requests inside a few of them, where no trend shows. So
 * this goes by gets, which count from the first cycle. */
#pragma once

#include "model/cycles.h"

struct pile {
    uint64_t first_buffers;
    struct live_total high; /* when the most buffers were live */
    uint64_t high_gets;
    bool is_inside; /* that was inside a cycle */
};

/* Call it only where a request's temporaries cannot be what is live: as a cycle opens, or inside
 * one that is too long to be a request. */
void pile_see(struct pile *pile, struct live_total live, uint64_t gets, bool is_inside);

/* The requests may all be in the last cycle, and too few to make it long. */
void pile_see_end(struct pile *pile, const struct cycles *cycles, uint64_t gets);

/* The bytes that piled up in the second half of the gets, or 0. */
uint64_t pile_rise(const struct pile *pile, const struct cycles *cycles, uint64_t gets);
