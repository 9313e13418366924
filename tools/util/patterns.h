/* Matches names against lists of shell patterns. */
#pragma once

#include <stdbool.h>

/* The patterns stand between spaces. */
bool patterns_match(const char *patterns, const char *name);
