/* Reads small files, such as those of /proc and /sys, into the caller's buffer. It makes raw system
 * calls and never allocates, so the interposer can use it as well as the tools. It sets errno. */
#pragma once

#include "base/parse.h"

/* Reads up to `capacity` bytes of a file. On failure, data is NULL. */
struct slice proc_read_file(const char *path, char *buffer, size_t capacity);

/* Calls `visit` with each line until it returns true, and tells whether it did. Lines that do not
 * fit in the buffer are passed over. */
bool proc_find_line(const char *path, char *buffer, size_t capacity,
                    bool (*visit)(struct slice line, void *context), void *context);
