#include "format/names.h"

#include <string.h>

#include "base/arith.h"

void object_name_set(char *name, struct slice given)
{
    size_t length = min_size(given.length, OBJECT_MAX_NAME);
    for (size_t at = 0; at < length; at++) {
        char letter = given.data[at];
        if (letter >= 'A' && letter <= 'Z')
            letter = (char)(letter - 'A' + 'a');
        bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= '-' && letter <= '9') ||
                        letter == UNNAMED_SIGN;
        name[at] = (char)(is_plain ? letter : '_');
    }
    name[length] = '\0';
}

void full_type_format(const struct tarn_type *type, struct text *text)
{
    /* "bytes[65,536]" would be refused as a slip. */
    bool is_shaped_bytes = type->kind == TARN_KIND_BYTES && type->rank != 1;
    struct tarn_type dense = *type;
    dense.ordered = 0;
    dense.kind = is_shaped_bytes ? TARN_KIND_U8 : type->kind;
    type_format(&dense, text);
    text_add(text, "%s%s", is_shaped_bytes ? " untyped" : "",
             type_is_scalar(type) ? " scalar" : "");
    if (type_make_dense(&dense) != TARN_OK ||
        memcmp(dense.strides, type->strides, type->rank * sizeof *type->strides) != 0) {
        for (size_t axis = 0; axis < type->rank; axis++)
            text_add(text, "%s%ld", axis == 0 ? " strides[" : ",", type->strides[axis]);
        text_add(text, "]");
    }
    if (type->alignment != 0)
        text_add(text, " align %zu", type->alignment);
    if (type->scale != 1 || type->zero_point != 0) {
        uint32_t bits;
        memcpy(&bits, &type->scale, sizeof bits);
        text_add(text, " quantised[%u,%d]", bits, type->zero_point);
    }
}

/* Reads exactly `count` numbers, up to a closing bracket. */
static bool take_numbers(struct slice *text, int64_t *numbers, size_t count)
{
    if (memchr(text->data, ']', text->length) == NULL)
        return false;
    struct slice list = slice_split(text, "]");
    for (size_t index = 0; index < count; index++) {
        struct slice word = slice_trim(slice_split(&list, ","));
        size_t signs = word.length != 0 && word.data[0] == '-';
        uint64_t number;
        if (!parse_count((struct slice){word.data + signs, word.length - signs}, &number) ||
            number > INT64_MAX)
            return false;
        numbers[index] = signs != 0 ? -(int64_t)number : (int64_t)number;
    }
    return slice_trim(list).length == 0;
}

static bool take_quantisation(struct slice *text, struct tarn_type *type)
{
    int64_t pair[2];
    if (!take_numbers(text, pair, 2) || pair[0] != (uint32_t)pair[0] || pair[1] != (int32_t)pair[1])
        return false;
    uint32_t bits = (uint32_t)pair[0];
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return tarn_type_set_quantization(type, scale, (int32_t)pair[1]) == TARN_OK;
}

static bool take_property(struct slice *text, struct tarn_type *type)
{
    struct slice word = slice_split(text, " \t[");
    *text = slice_trim(*text);
    if (slice_is(word, "strides")) {
        int64_t strides[TARN_MAX_RANK];
        return take_numbers(text, strides, type->rank) &&
               tarn_type_set_strides(type, strides) == TARN_OK;
    }
    if (slice_is(word, "align")) {
        uint64_t alignment;
        return parse_size(slice_split(text, " \t"), &alignment) && is_power_of_two(alignment) &&
               tarn_type_set_alignment(type, alignment) == TARN_OK;
    }
    if (slice_is(word, "scalar") && type->rank == 0) {
        type->size = tarn_kind_size(type->kind);
        return true;
    }
    if (slice_is(word, "untyped") && type->kind == TARN_KIND_U8) {
        type->kind = TARN_KIND_BYTES;
        return true;
    }
    return slice_is(word, "quantised") && take_quantisation(text, type);
}

bool full_type_parse(struct slice text, struct tarn_type *type)
{
    const char *bracket = text.length != 0 ? memchr(text.data, ']', text.length) : NULL;
    size_t length = bracket != NULL ? (size_t)(bracket + 1 - text.data) : text.length;
    *type = (struct tarn_type){0};
    if (!type_parse((struct slice){text.data, length}, type))
        return false;
    text = (struct slice){text.data + length, text.length - length};
    while ((text = slice_trim(text)).length != 0) {
        if (!take_property(&text, type))
            return false;
    }
    return type->size != 0 && type->size < SIZE_CEILING;
}
