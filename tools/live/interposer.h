/* Finds the interposer that belongs to this executable. */
#pragma once

#include <stdbool.h>

#define INTERPOSER "libtarn-preload.so"
#define PRELOAD_SEPARATORS " :"

/* Returns the executable's folder, for the caller to free. */
char *executable_folder(void);

/* Returns the folder that holds the interposer, for the caller to free, or NULL. */
char *interposer_folder(void);

/* Whether an entry of LD_PRELOAD names any copy of it. */
bool is_interposer(const char *path);
