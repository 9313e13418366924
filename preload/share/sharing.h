/* `--share`: buffers that several processes hold with the same content become private views of one
 * stored copy. docs/architecture.md tells why that is safe.
 *
 * Only what a process held before its first request is offered. So a buffer is taken on only while
 * the process is loading, and no digest is taken after that. Every call leaves errno alone. */
#pragma once

#include "heap/heap.h"

/* Says why if it cannot. `is_first` is for what the whole run needs to hear only once. */
void sharing_start(struct heap *heap, bool is_first);

/* The rest is for outside tarn, and does nothing unless sharing has started. */
extern HIDDEN bool sharing_is_on;

/* A request may come soon, so this takes the digests that would otherwise delay it. */
void sharing_expect_request(void);

/* Before the program sees anything of one. */
void sharing_note_request(void);

/* Before the program has these pages dropped, after which they must read as zero. Returns true if
 * it has zeroed them instead; dropping them would then bring back the stored bytes. */
bool sharing_note_discard(void *data, size_t size);

/* The process can share no more, for this reason, which must be static. */
void sharing_forbid(const char *reason);
