/* The heap buffers in which groups take turns, each as large as the largest requirement for it.
 * Thread-safe. */
#pragma once

#include "tensor/lifetimes.h"

struct blobs;

/* Returns NULL for lack of memory. */
struct blobs *blobs_create(void);
struct blobs *blobs_ref(struct blobs *blobs);
void blobs_unref(struct blobs *blobs);

/* Raises the requirements of the first `count` buffers: all or none. Fails with OVERFLOW or
 * NO_MEMORY. */
tarn_status blobs_require(struct blobs *blobs, const struct requirement *requirements,
                          size_t count);

size_t blobs_size(struct blobs *blobs, size_t index);

/* Begins a turn, with buffers that meet the requirements. Fails with BUSY or NO_MEMORY. */
tarn_status blobs_acquire(struct blobs *blobs);
void blobs_release(struct blobs *blobs);

/* During a turn, the start of a buffer; NULL if it has no bytes. */
char *blobs_data(struct blobs *blobs, size_t index);
