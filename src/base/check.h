/* For consistency checks. Each is a function that changes nothing, and returns NULL or else the
 * first rule that its structure breaks. The tests and debug builds run them. */
#pragma once

#include <stddef.h>

#define CHECK(rule)                     \
    do {                                \
        if (!(rule))                    \
            return __FILE__ ": " #rule; \
    } while (0)

/* Passes on the failure of a part's own check. */
#define CHECK_PART(check)             \
    do {                              \
        const char *broken = (check); \
        if (broken != NULL)           \
            return broken;            \
    } while (0)
