/* What a type holds, and its key: the few words that decide whether two types are equal. */
#pragma once

#include "base/parse.h"
#include "base/text.h"
#include "tarn.h"

struct tarn_type {
    tarn_kind kind;
    uint32_t rank;
    float scale;
    int32_t zero_point;
    size_t size;
    size_t alignment; /* 0 for the workspace's own */
    uint8_t ordered;  /* the entries of `order`: the rank, or 0 for axes stored as listed */
    uint8_t order[TARN_MAX_RANK];
    int64_t dims[TARN_MAX_RANK];
    int64_t strides[TARN_MAX_RANK];
};

struct type_key {
    size_t size; /* in bytes, of the words in use */
    uint64_t words[3 + 2 * TARN_MAX_RANK];
};

/* Makes `type` dense. Entries of its arrays past the rank are left as they were. */
tarn_status type_init(struct tarn_type *type, tarn_kind kind, size_t rank, const int64_t *dims);

/* Gives `type` other dims, dense in its order. A failure leaves it unusable, so work on a copy. */
tarn_status type_set_dims(struct tarn_type *type, size_t rank, const int64_t *dims);

/* Drops the gaps, repeats and reversals of its strides. Fails with OVERFLOW, as above. */
tarn_status type_make_dense(struct tarn_type *type);

/* Whether the axes that have several elements are stored in this order. */
bool type_has_order(const struct tarn_type *type, const size_t *order);

/* Makes `type` plain bytes, up to SIZE_CEILING. */
static inline void type_init_bytes(struct tarn_type *type, size_t size, size_t alignment)
{
    type->kind = TARN_KIND_BYTES;
    type->rank = 1;
    type->scale = 1;
    type->zero_point = 0;
    type->size = size;
    type->alignment = alignment;
    type->ordered = 0;
    type->dims[0] = (int64_t)size;
    type->strides[0] = 1;
}

/* Of the two types without dims, the one that has an element. */
static inline bool type_is_scalar(const struct tarn_type *type)
{
    return type->rank == 0 && type->size != 0;
}

void type_key(const struct tarn_type *type, struct type_key *key);

/* Appends "f32[16,96,112,112]", or "bytes[65536]". */
void type_format(const struct tarn_type *type, struct text *text);

/* Reads what type_format wrote; a bare size is plain bytes. */
bool type_parse(struct slice text, struct tarn_type *type);
