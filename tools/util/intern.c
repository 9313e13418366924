#include "util/intern.h"

#include <stdlib.h>

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

struct interned {
    UT_hash_handle hh;
    uint32_t number;
    uint64_t key[];
};

uint32_t intern_find(const struct intern *intern, const void *key, size_t size)
{
    struct interned *entry;
    HASH_FIND(hh, intern->table, key, (unsigned)size, entry);
    return entry != NULL ? entry->number : INTERN_ABSENT;
}

uint32_t intern_add(struct intern *intern, const void *key, size_t size)
{
    uint32_t number = intern_find(intern, key, size);
    if (number != INTERN_ABSENT)
        return number;
    if (intern_count(intern) == INTERN_ABSENT)
        out_of_memory();
    struct interned *entry = must_alloc(1, sizeof *entry + size + 1);
    entry->number = (uint32_t)intern_count(intern);
    memcpy(entry->key, key, size);
    HASH_ADD_KEYPTR(hh, intern->table, entry->key, (unsigned)size, entry);
    *ARRAY_PUSH(intern->entries) = entry;
    return entry->number;
}

const void *intern_key(const struct intern *intern, size_t number, size_t *size)
{
    const struct interned *entry = intern->entries.items[number];
    if (size != NULL)
        *size = entry->hh.keylen;
    return entry->key;
}

const char *intern_string(struct intern *intern, const char *string)
{
    return intern_key(intern, intern_add(intern, string, strlen(string)), NULL);
}

void intern_clear(struct intern *intern)
{
    HASH_CLEAR(hh, intern->table);
    for (size_t number = 0; number < intern_count(intern); number++)
        free(intern->entries.items[number]);
    free(intern->entries.items);
    *intern = (struct intern){0};
}
