/* One input as several files, each after a line "==> NAME". */
#pragma once

#include <ctype.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/parse.h"
#include "fuzz.h"

#define BUNDLE_MARK "\n==> "
#define BUNDLE_MOST_FILES 24

struct bundle {
    size_t count;
    struct bundled {
        char name[64];
        struct slice bytes;
    } files[BUNDLE_MOST_FILES];
};

static inline struct slice bundle_take_part(struct slice *rest)
{
    const char *mark = memmem(rest->data, rest->length, BUNDLE_MARK, strlen(BUNDLE_MARK));
    struct slice part = {rest->data, mark != NULL ? (size_t)(mark - rest->data) : rest->length};
    size_t taken = part.length + (mark != NULL ? strlen(BUNDLE_MARK) : 0);
    *rest = (struct slice){rest->data + taken, rest->length - taken};
    return part;
}

/* What comes before the first file is a comment. */
static inline struct bundle bundle_of(const uint8_t *data, size_t size)
{
    struct bundle bundle = {0};
    struct slice rest = {(const char *)data, size};
    for (bundle_take_part(&rest); rest.length != 0 && bundle.count < BUNDLE_MOST_FILES;) {
        struct bundled *file = &bundle.files[bundle.count++];
        file->bytes = bundle_take_part(&rest);
        struct slice name = slice_split(&file->bytes, "\n");
        memcpy(file->name, name.data, name.length % sizeof file->name);
    }
    return bundle;
}

static inline void bundle_write(const struct bundled *file, int descriptor)
{
    REQUIRE(write(descriptor, file->bytes.data, file->bytes.length) == (ssize_t)file->bytes.length);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* Most changes of bytes only break a file's syntax. So every other change gives a number another
 * value: one near a power of two, or near what it was. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size_t start = (size_t)rand_r(&seed) % (size + 1);
    while (start < size && !isdigit(data[start]))
        start++;
    if (start == size || rand_r(&seed) % 2 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    while (start != 0 && isdigit(data[start - 1]))
        start--;
    uint64_t value = 0;
    size_t end = start;
    for (; end < size && isdigit(data[end]); end++)
        value = value * 10 + data[end] - '0';
    uint64_t step = UINT64_C(1) << rand_r(&seed) % 64;
    uint64_t choices[] = {0, step, step - 1, value + step, value - step};
    char digits[24];
    size_t length =
        (size_t)sprintf(digits, "%lu", choices[(size_t)rand_r(&seed) % COUNT_OF(choices)]);
    if (size - (end - start) + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, digits, length);
    return size - (end - start) + length;
}
