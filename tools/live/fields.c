#include "live/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proc/files.h"
#include "util/memory.h"

struct slice read_in(const char *folder, const char *name, struct contents *contents)
{
    char *path = must_format("%s/%s", folder, name);
    struct slice text = proc_read_file(path, contents->bytes, sizeof contents->bytes);
    free(path);
    return text.data != NULL ? text : slice_of("");
}

struct slice read_of(uint64_t pid, const char *name, struct contents *contents)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%lu", pid);
    return read_in(folder, name, contents);
}

uint64_t value_of(struct slice lines, const char *key)
{
    uint64_t value = 0;
    while (lines.length != 0) {
        struct slice line = slice_split(&lines, "\n");
        if (slice_is(slice_split(&line, ": "), key) && parse_size(line, &value))
            break;
    }
    return value;
}

uint64_t field_of(struct slice fields, size_t place)
{
    uint64_t value = 0;
    while (place-- != 0)
        slice_split(&fields, " \t");
    parse_count(slice_split(&fields, " \t"), &value);
    return value;
}

uid_t user_of(uint64_t pid)
{
    struct contents contents;
    for (struct slice lines = read_of(pid, "status", &contents); lines.length != 0;) {
        struct slice line = slice_split(&lines, "\n");
        if (slice_is(slice_split(&line, "\t"), "uid:"))
            return (uid_t)field_of(line, 1);
    }
    return (uid_t)-1;
}

bool shares_namespace(uint64_t pid, const char *kind)
{
    char paths[2][64];
    snprintf(paths[0], sizeof paths[0], "/proc/%lu/ns/%s", pid, kind);
    snprintf(paths[1], sizeof paths[1], "/proc/self/ns/%s", kind);
    struct stat its;
    struct stat own;
    return stat(paths[0], &its) != 0 || stat(paths[1], &own) != 0 || its.st_ino == own.st_ino;
}
