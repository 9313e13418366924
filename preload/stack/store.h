/* What the unwinder has learnt. It is added under one lock, published to readers who take none, and
 * never freed. No other lock is taken inside that one, but at a fork. */
#pragma once

#include "os/intern.h"
#include "os/lock.h"

extern HIDDEN struct store {
    struct lock lock;
    struct metadata memory;
    struct intern_table stacks;  /* only a digest of the frames, which take much room */
    struct intern_table sources; /* the function, a NUL and the file; the tag is the line */
} store;
