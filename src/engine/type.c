#include "engine/type.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/meta.h"

/* Still within SIZE_CEILING when multiplied by any element size. */
#define ALIGNMENT_CEILING (SIZE_CEILING / 16)

static const struct {
    const char *name;
    uint8_t size;
    bool quantised;
} KINDS[] = {
    [TARN_KIND_BYTES] = {"bytes", 1, false},   [TARN_KIND_F64] = {"f64", 8, false},
    [TARN_KIND_F32] = {"f32", 4, false},       [TARN_KIND_F16] = {"f16", 2, false},
    [TARN_KIND_BF16] = {"bf16", 2, false},     [TARN_KIND_I64] = {"i64", 8, false},
    [TARN_KIND_I32] = {"i32", 4, false},       [TARN_KIND_I16] = {"i16", 2, false},
    [TARN_KIND_I8] = {"i8", 1, false},         [TARN_KIND_U64] = {"u64", 8, false},
    [TARN_KIND_U32] = {"u32", 4, false},       [TARN_KIND_U16] = {"u16", 2, false},
    [TARN_KIND_U8] = {"u8", 1, false},         [TARN_KIND_BOOL] = {"bool", 1, false},
    [TARN_KIND_C64] = {"c64", 8, false},       [TARN_KIND_C128] = {"c128", 16, false},
    [TARN_KIND_QI8] = {"qi8", 1, true},        [TARN_KIND_QU8] = {"qu8", 1, true},
    [TARN_KIND_QI32] = {"qi32", 4, true},      [TARN_KIND_F8E4M3] = {"f8e4m3", 1, false},
    [TARN_KIND_F8E5M2] = {"f8e5m2", 1, false},
};

const char *tarn_kind_name(tarn_kind kind)
{
    return (size_t)kind < COUNT_OF(KINDS) ? KINDS[kind].name : NULL;
}

size_t tarn_kind_size(tarn_kind kind)
{
    return (size_t)kind < COUNT_OF(KINDS) ? KINDS[kind].size : 0;
}

/* The bytes from the lowest element to the end of the highest, under these strides. */
static tarn_status measure(const struct tarn_type *type, const int64_t *strides, size_t *size)
{
    int64_t span = 1;
    bool empty = type->rank == 0 && !type_is_scalar(type);
    bool overflows = false;
    for (size_t axis = 0; axis < type->rank; axis++) {
        int64_t reach;
        empty |= type->dims[axis] == 0;
        overflows |= __builtin_mul_overflow(strides[axis], type->dims[axis] - 1, &reach);
        overflows |= reach < 0 ? __builtin_sub_overflow(span, reach, &span)
                               : __builtin_add_overflow(span, reach, &span);
    }
    overflows |= __builtin_mul_overflow(span, KINDS[type->kind].size, &span);
    if (overflows && !empty)
        return TARN_ERROR_OVERFLOW;
    *size = empty ? 0 : (size_t)span;
    return TARN_OK;
}

tarn_status type_make_dense(struct tarn_type *type)
{
    int64_t stride = 1;
    for (size_t position = type->rank; position-- != 0;) {
        size_t axis = tarn_type_axis(type, position);
        type->strides[axis] = stride;
        if (type->dims[axis] != 0 && __builtin_mul_overflow(stride, type->dims[axis], &stride))
            return TARN_ERROR_OVERFLOW;
    }
    return measure(type, type->strides, &type->size);
}

static bool rank_fits(size_t rank, size_t ordered)
{
    return rank == 0 || ordered == 0 || rank == ordered;
}

tarn_status type_set_dims(struct tarn_type *type, size_t rank, const int64_t *dims)
{
    if (rank > TARN_MAX_RANK || (rank != 0 && dims == NULL) || !rank_fits(rank, type->ordered))
        return TARN_ERROR_INVALID;
    type->rank = (uint32_t)rank;
    type->size = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            return TARN_ERROR_INVALID;
        type->dims[axis] = dims[axis];
    }
    return type_make_dense(type);
}

tarn_status type_init(struct tarn_type *type, tarn_kind kind, size_t rank, const int64_t *dims)
{
    if (tarn_kind_size(kind) == 0)
        return TARN_ERROR_INVALID;
    type_init_bytes(type, 0, 0);
    type->kind = kind;
    return type_set_dims(type, rank, dims);
}

bool type_has_order(const struct tarn_type *type, const size_t *order)
{
    size_t wanted = 0;
    for (size_t position = 0; position < type->rank; position++) {
        size_t axis = tarn_type_axis(type, position);
        if (type->dims[axis] <= 1)
            continue;
        while (type->dims[order[wanted]] <= 1)
            wanted++;
        if (order[wanted++] != axis)
            return false;
    }
    return true;
}

/* Sorts the order by falling stride. An axis that does not step through memory keeps its place. */
static void follow_strides(struct tarn_type *type)
{
    uint64_t steps[TARN_MAX_RANK];
    for (size_t axis = 0; axis < type->rank; axis++) {
        uint64_t stride = (uint64_t)type->strides[axis];
        steps[axis] = type->dims[axis] <= 1 ? 0 : type->strides[axis] < 0 ? -stride : stride;
        type->order[axis] = (uint8_t)tarn_type_axis(type, axis);
    }
    for (size_t outer = 0; outer < type->rank; outer++) {
        for (size_t inner = outer + 1; inner < type->rank; inner++) {
            uint8_t axis = type->order[outer];
            if (steps[axis] != 0 && steps[axis] < steps[type->order[inner]]) {
                type->order[outer] = type->order[inner];
                type->order[inner] = axis;
                type->ordered = (uint8_t)type->rank;
            }
        }
    }
}

void type_key(const struct tarn_type *type, struct type_key *key)
{
    uint32_t scale;
    memcpy(&scale, &type->scale, sizeof scale);
    uint64_t *word = key->words;
    *word++ = (uint64_t)type->kind << 32 | (uint64_t)type_is_scalar(type) << 16 | type->rank;
    *word++ = (uint64_t)scale << 32 | (uint32_t)type->zero_point;
    *word++ = type->alignment;
    for (size_t axis = 0; axis < type->rank; axis++) {
        *word++ = (uint64_t)type->dims[axis];
        *word++ = (uint64_t)type->strides[axis];
    }
    key->size = (size_t)(word - key->words) * sizeof *word;
}

void type_format(const struct tarn_type *type, struct text *text)
{
    text_add(text, "%s[", KINDS[type->kind].name);
    for (size_t axis = 0; axis < type->rank; axis++)
        text_add(text, "%s%ld", axis == 0 ? "" : ",", type->dims[axis]);
    text_add(text, "]");
}

bool type_parse(struct slice text, struct tarn_type *type)
{
    uint64_t number;
    if (parse_size(text, &number)) {
        type_init_bytes(type, number, 0);
        return true;
    }
    text = slice_trim(text);
    struct slice name = slice_trim(slice_split(&text, "["));
    if (text.length == 0 || text.data[--text.length] != ']')
        return false;
    if (text.length != 0 && text.data[text.length - 1] == ',')
        return false;

    int64_t dims[TARN_MAX_RANK];
    size_t rank = 0;
    while (text.length != 0) {
        if (rank == TARN_MAX_RANK || !parse_count(slice_split(&text, ","), &number))
            return false;
        dims[rank++] = (int64_t)number;
    }
    size_t kind = 0;
    while (kind < COUNT_OF(KINDS) && !slice_is(name, KINDS[kind].name))
        kind++;
    /* "bytes[65,536]" is a thousands separator, not a matrix. */
    return (kind != TARN_KIND_BYTES || rank == 1) &&
           type_init(type, (tarn_kind)kind, rank, dims) == TARN_OK;
}

tarn_status tarn_type_create(tarn_kind kind, size_t rank, const int64_t *dims, tarn_type **type)
{
    struct tarn_type made = {0};
    tarn_status status = type == NULL ? TARN_ERROR_INVALID : type_init(&made, kind, rank, dims);
    if (status != TARN_OK)
        return status;
    struct tarn_type *copy = meta_alloc(sizeof made);
    if (copy == NULL)
        return TARN_ERROR_NO_MEMORY;
    *copy = made;
    *type = copy;
    return TARN_OK;
}

tarn_status tarn_type_create_scalar(tarn_kind kind, tarn_type **type)
{
    tarn_status status = tarn_type_create(kind, 0, NULL, type);
    if (status == TARN_OK)
        (*type)->size = KINDS[kind].size;
    return status;
}

void tarn_type_destroy(tarn_type *type)
{
    meta_free(type, sizeof *type);
}

tarn_status tarn_type_set_strides(tarn_type *type, const int64_t *strides)
{
    if (type == NULL || strides == NULL)
        return TARN_ERROR_INVALID;
    tarn_status status = measure(type, strides, &type->size);
    if (status != TARN_OK)
        return status;
    memmove(type->strides, strides, type->rank * sizeof *strides);
    follow_strides(type);
    return TARN_OK;
}

tarn_status tarn_type_set_order(tarn_type *type, size_t rank, const size_t *order)
{
    if (type == NULL || order == NULL || rank == 0 || rank > TARN_MAX_RANK ||
        type_is_scalar(type) || !rank_fits(type->rank, rank))
        return TARN_ERROR_INVALID;
    struct tarn_type next = *type;
    bool seen[TARN_MAX_RANK] = {false};
    for (size_t position = 0; position < rank; position++) {
        if (order[position] >= rank || seen[order[position]])
            return TARN_ERROR_INVALID;
        seen[order[position]] = true;
        next.order[position] = (uint8_t)order[position];
    }
    next.ordered = (uint8_t)rank;
    tarn_status status = type_make_dense(&next);
    if (status == TARN_OK)
        *type = next;
    return status;
}

tarn_status tarn_type_set_alignment(tarn_type *type, size_t alignment)
{
    if (type == NULL)
        return TARN_ERROR_INVALID;
    if (alignment >= ALIGNMENT_CEILING)
        return TARN_ERROR_OVERFLOW;
    type->alignment = alignment;
    return TARN_OK;
}

tarn_status tarn_type_set_quantization(tarn_type *type, float scale, int32_t zero_point)
{
    if (type == NULL || !KINDS[type->kind].quantised || !isfinite(scale) || scale <= 0)
        return TARN_ERROR_INVALID;
    type->scale = scale;
    type->zero_point = zero_point;
    return TARN_OK;
}

tarn_kind tarn_type_kind(const tarn_type *type)
{
    return type->kind;
}

size_t tarn_type_rank(const tarn_type *type)
{
    return type->rank;
}

size_t tarn_type_alignment(const tarn_type *type)
{
    return type->alignment;
}

float tarn_type_scale(const tarn_type *type)
{
    return type->scale;
}

int32_t tarn_type_zero_point(const tarn_type *type)
{
    return type->zero_point;
}

size_t tarn_type_axis(const tarn_type *type, size_t position)
{
    return position < type->ordered ? type->order[position] : position;
}

const int64_t *tarn_type_dims(const tarn_type *type)
{
    return type->dims;
}

const int64_t *tarn_type_strides(const tarn_type *type)
{
    return type->strides;
}

size_t tarn_type_size(const tarn_type *type)
{
    return type->size;
}

size_t tarn_type_count(const tarn_type *type)
{
    size_t count = type->size != 0;
    for (size_t axis = 0; axis < type->rank; axis++)
        count *= (size_t)type->dims[axis];
    return count;
}

size_t tarn_type_origin(const tarn_type *type)
{
    size_t elements = 0;
    for (size_t axis = 0; axis < type->rank && type->size != 0; axis++) {
        if (type->strides[axis] < 0)
            elements -= (size_t)(type->strides[axis] * (type->dims[axis] - 1));
    }
    return elements * KINDS[type->kind].size;
}

bool tarn_type_equal(const tarn_type *a, const tarn_type *b)
{
    struct type_key first;
    struct type_key second;
    type_key(a, &first);
    type_key(b, &second);
    return first.size == second.size && memcmp(first.words, second.words, first.size) == 0;
}
