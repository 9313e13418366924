/* Estimates what `tarn run --share` would save: the private pages of buffers that several processes
 * hold alike. A page is known by one cache line of it. Only the sum leaves this module, so a
 * recording gets no content and no digest. */
#pragma once

#include "live/reading.h"

/* Takes some 50 ms for each GiB, if at least two of the reading's processes have large buffers. */
uint64_t duplicates_measure(const struct reading *reading);
