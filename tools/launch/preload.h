/* Finds the interposer that belongs to this executable, and puts it in LD_PRELOAD. */
#pragma once

#include <stdbool.h>

/* Returns false after saying why. */
bool preload_interposer(void);
