/* Tests on words, and the words of a command line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* A command's word as a title shows it: the program, and a script with an absolute path (as a "#!"
 * line gives it), lose their folders. */
const char *title_word(const char *word, size_t position);

/* Returns a copy of a path that can be pasted into a shell, for a command that tarn suggests. */
char *shell_path(const char *path);

/* Whether the name matches any of the shell patterns, which stand between spaces. */
bool patterns_match(const char *patterns, const char *name);
