/* Decides when a piece has stopped changing, and takes its digest then. A wrong guess costs time or
 * a saving, never a byte. Inside tarn, without the heap's lock; any thread may call. */
#pragma once

#include "share/state.h"

/* Looks at a fetched piece and stores what it finds. `at_once` does not wait for it to settle.
 * Returns false if the piece is no longer active. */
bool settle_look(size_t index, struct piece *piece, bool at_once);
