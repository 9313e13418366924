/* Reads pages that the program may change, protect or unmap meanwhile. The kernel does the reading,
 * so that can only make a result useless. */
#pragma once

#include "format/share.h"
#include "os/sys.h"

/* A digest of a few words, which shows cheaply that pages are still being filled. */
uint64_t content_sample(const char *data, size_t size);

/* A digest of every byte. Fails for pages of zeros too, which are about to be written. */
bool content_digest(const char *data, size_t size, uint64_t seed, uint64_t *digest);

/* Returns a sealed copy if that still has this digest, or -1. */
int content_copy(const char *data, struct share_key key, uint64_t seed);
