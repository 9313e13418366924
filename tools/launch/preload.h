/* Finds the interposer that belongs to this executable, and puts it in LD_PRELOAD. */
#pragma once

#include <stdbool.h>

#define INTERPOSER "libtarn-preload.so"
#define PRELOAD_SEPARATORS " :"

/* Returns the folder that holds it, for the caller to free, or NULL. */
char *interposer_folder(void);

/* Whether an entry of LD_PRELOAD names any copy of it. */
bool is_interposer(const char *path);

/* Returns false after saying why. */
bool preload_interposer(void);
