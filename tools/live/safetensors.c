#include "live/safetensors.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "util/files.h"
#include "util/json.h"

#define LEAST_MAPPED MIB

/* Enough for some 8,000 tensors. Parsing takes its memory in the container. */
#define LARGEST_HEADER MIB
#define MOST_PARSING_COST (16 * MIB)

/* A type's name has its bits: "F32", "BF16", "C64", "F8_E4M3". "BOOL" has none. */
static uint64_t alignment_of(const char *type)
{
    return max_size(strtoull(type + strcspn(type, "0123456789"), NULL, 10) / 8, 1);
}

static uint64_t sum_misaligned(json_t *header, uint64_t data_start, uint64_t file_size)
{
    uint64_t bytes = 0;
    for (void *at = json_object_iter(header); at != NULL; at = json_object_iter_next(header, at)) {
        const char *type;
        json_int_t begin;
        json_int_t end;
        if (json_unpack(json_object_iter_value(at), "{s:s, s:[II]}", "dtype", &type, "data_offsets",
                        &begin, &end) == 0 &&
            begin >= 0 && begin <= end && data_start + (uint64_t)end <= file_size &&
            (data_start + (uint64_t)begin) % alignment_of(type) != 0)
            bytes = min_size(bytes + (uint64_t)(end - begin), file_size);
    }
    return bytes;
}

/* The file has the length of a JSON object, that object, and the data that its offsets count in. */
static uint64_t misaligned_in(int file)
{
    struct stat status;
    uint64_t length;
    if (fstat(file, &status) != 0 || pread(file, &length, sizeof length, 0) != sizeof length ||
        le64toh(length) > LARGEST_HEADER)
        return 0;
    length = le64toh(length);
    char *text = must_alloc(length + 1, 1);
    json_t *header = pread(file, text, length, sizeof length) == (ssize_t)length &&
                             parsing_cost(text, length) <= MOST_PARSING_COST
                         ? json_loadb(text, length, 0, NULL)
                         : NULL;
    uint64_t bytes = sum_misaligned(header, sizeof length + length, (uint64_t)status.st_size);
    json_decref(header);
    free(text);
    return bytes;
}

void safetensors_measure(struct reading *reading, const char *root)
{
    for (size_t index = 0; index < reading->files.count; index++) {
        struct file_reading *mapped = &reading->files.items[index];
        if (mapped->kind == FILE_CODE || mapped->resident < LEAST_MAPPED)
            continue;
        char *path = must_format("%s%s", root, mapped->path);
        int file = open_regular(path, O_RDONLY);
        free(path);
        if (file < 0)
            continue;
        mapped->misaligned = misaligned_in(file);
        close(file);
    }
}
