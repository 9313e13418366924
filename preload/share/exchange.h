/* Exchanges pieces for views of their copies, a few in each stop. For the decay thread, inside
 * tarn.
 *
 * The heap's lock is held throughout, so no buffer is freed, resized or altered meanwhile. While
 * every other thread is stopped, each piece is compared with its copy and the view is mapped over
 * it. A write has either been made by then, and fails the comparison, or goes to the view. */
#pragma once

#include "share/state.h"

/* Takes the file, sealed and of the piece's size. Returns whether there is room for more. */
bool exchange_add(size_t index, const struct piece *piece, int file);

/* Returns why nothing could be exchanged, or NULL. The pieces that were left are offered again. */
const char *exchange_run(void);

/* The reason that is worth telling only if it lasts. */
extern HIDDEN const char EXCHANGE_WAS_LATE[];

void exchange_after_fork_in_child(void);
