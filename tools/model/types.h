/* The distinct types of all processes. An untyped buffer's type is its size, up to a number of
 * distinct sizes; later ones are grouped between powers of two, so memory stays bounded. */
#pragma once

#include "engine/type.h"
#include "model/usage.h"
#include "util/intern.h"

#define TYPES_MAX_SIZES 10000
#define TYPES_RECENT_BITS 12

struct type {
    size_t number;
    char *name;
    tarn_kind kind;
    size_t rank; /* 0 for a group of sizes */
    int64_t dims[TARN_MAX_RANK];
    uint64_t min_size; /* these two differ only in a group */
    uint64_t max_size;
    struct usage usage;
};

struct types {
    ARRAY(struct type *) all;
    struct intern keys;
    size_t size_count;
    struct type *recent[1 << TYPES_RECENT_BITS]; /* by a hash of the size: most gets repeat one */
};

struct type *types_add(struct types *types, const struct tarn_type *type);
struct type *types_add_size(struct types *types, uint64_t size);
void types_free(struct types *types);
