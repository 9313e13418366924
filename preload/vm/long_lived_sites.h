/* Notices the callers of malloc that keep every buffer, such as a BLAS library's scratch memory.
 *
 * Such buffers tend to be oversized. On recycled pages they would be resident in full for the rest
 * of the process, where glibc's fresh pages cost only what is touched. So those pages are dropped
 * first. It is a hint, which takes no lock: a lost race costs some faults or some memory. */
#pragma once

#include "base/arith.h"

#define KEEPERS_SMALLEST MIB

/* `data` is a new buffer of the workspace, at least that big, whose contents do not matter yet. */
void keepers_note_get(void *data, size_t size, const void *caller);
void keepers_note_free(const void *data);
