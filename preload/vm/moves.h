/* The workspace's mover: takes free huge pages to a new buffer with mremap, as a chore. */
#pragma once

#include "engine/reusing.h"

/* Its calls need the heap's lock. */
extern const struct mover MOVER;
