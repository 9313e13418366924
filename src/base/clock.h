/* The clock of the library and the command. The interposer has its own. */
#pragma once

#include <time.h>

#include "base/arith.h"

/* Nanoseconds that only rise. */
static inline uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
