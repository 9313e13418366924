/* uthash, set up for the engines: memory from meta.h, failure that is not fatal, and keys made of
 * whole 64-bit words. */
#pragma once

#include <string.h>

#include "base/arith.h"
#include "base/meta.h"

static inline unsigned hash_words(const void *key, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = (hash << 23 | hash >> 41) * 5 + word;
    }
    return (unsigned)(scramble(hash) >> 32);
}

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_words(key, size))
#define uthash_malloc(size) meta_alloc(size)
#define uthash_free(data, size) meta_free(data, size)
#include <uthash.h>

/* Whether the HASH_ADD just before found the memory that it needed. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)
