/* Paths, and opening files whose names cannot be trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens a regular file with these flags, and never a FIFO or a device, where opening alone can
 * block or act. Returns -1 with errno set; to EINVAL if it is no regular file. */
int open_regular(const char *path, int flags);

/* What follows the last slash. */
const char *path_name(const char *path);

/* Returns a copy of what precedes the last slash, or of ".". */
char *path_folder(const char *path);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* A command's word as a title shows it: the program, and a script with an absolute path (as a "#!"
 * line gives it), lose their folders. */
const char *title_word(const char *word, size_t position);
