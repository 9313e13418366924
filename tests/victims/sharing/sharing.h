/* For the victims of --share: contents that every process can make alike, and what /proc says. */
#ifndef SHARING_H
#define SHARING_H

#include "victim.h"

static inline uint64_t word_of(uint64_t content, size_t index)
{
    uint64_t word = (content << 32 | index) * 0x9e3779b97f4a7c15 + 1;
    return word ^ word >> 29;
}

static inline uint64_t *write_content(uint64_t *words, size_t size, uint64_t content)
{
    CHECK(words != NULL);
    for (size_t index = 0; index < size / sizeof *words; index++)
        words[index] = word_of(content, index);
    return words;
}

static inline uint64_t *load(size_t size, uint64_t content)
{
    return write_content(malloc(size), size, content);
}

static inline bool has_content(const uint64_t *words, size_t size, uint64_t content)
{
    for (size_t index = 0; index < size / sizeof *words; index++) {
        if (words[index] != word_of(content, index))
            return false;
    }
    return true;
}

/* The bytes of these pages that are views of the store's copies. */
static inline size_t viewed(const void *data, size_t size)
{
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    CHECK(maps != NULL);
    size_t bytes = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest;
        uintptr_t begin = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        if (begin >= (uintptr_t)data && begin - (uintptr_t)data < size &&
            strstr(line, "memfd:tarn-share") != NULL)
            bytes += end - begin;
    }
    fclose(maps);
    return bytes;
}

/* All but a page at either end. */
static inline bool is_shared(const void *data, size_t size)
{
    return viewed(data, size) + 2 * PAGE >= size;
}

#endif
