/* The set for any processor: it has no vector kernels and no stores past the caches. */
#include <string.h>

#include "relayout/kernels/set.h"

#define TARGET

typedef struct {
    uint64_t words[2];
} vec;

SPECIALISED vec load(const char *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store(char *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

SPECIALISED void stream(char *to, vec value)
{
    store(to, value);
}

#include "relayout/kernels/runs.h"

const struct kernels portable_kernels = {
    .name = TARN_RELAYOUT_PORTABLE,
    .copy_runs = copy_runs,
    .drain = drain_rows,
};
