/* Picks numbers out of the small text files of /proc and of cgroups. */
#pragma once

#include <sys/types.h>

#include "base/arith.h"
#include "base/parse.h"

struct contents {
    char bytes[8 * KIB];
};

/* Both are empty if the file cannot be read. */
struct slice read_in(const char *folder, const char *name, struct contents *contents);
struct slice read_of(uint64_t pid, const char *name, struct contents *contents);

/* The number on the line that starts with this key, which is in lower case; or 0. */
uint64_t value_of(struct slice lines, const char *key);

/* Counting from 0, or 0 if it is no number. */
uint64_t field_of(struct slice fields, size_t place);

/* The effective one, or -1. */
uid_t user_of(uint64_t pid);

/* Whether the process shares this one's namespace of that kind, such as "ipc". True if unknown. */
bool shares_namespace(uint64_t pid, const char *kind);
