/* A bounded choice of one process's buffers, to draw the workspace with. When there are too many,
 * the latest stay, and of the others those that held the most bytes for the longest. */
#pragma once

#include "passes/timeline/lifetimes.h"

#define MAP_MAX_BUFFERS 100000

/* It starts zeroed; free `buffers.items`. */
struct map {
    ARRAY(struct lifetime) buffers; /* in the order of their ends */
    uint64_t left_out;
    uint64_t whole_from; /* no buffer that was left out lived past this time */
};

void map_add(struct map *map, const struct lifetime *lifetime);
void map_thin(struct map *map, size_t most);

/* Gives back the room for more buffers. */
void map_shrink(struct map *map);
