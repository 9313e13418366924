#include "vm/thp_probe.h"

#define PATIENCE (32 * MIB)

/* An output is often made well before it is written. */
#define PATIENCE_IF_UNTOUCHED (128 * MIB)

size_t thp_probe_grow(struct thp_probe *probe, const struct vm_hooks *hooks, char *data,
                      size_t size, char **filled)
{
    *filled = NULL;
    char *chunk = LOAD(probe->chunk);
    if (chunk != NULL) {
        size_t touched = hooks->resident(chunk, probe->huge_size);
        bool dense = touched >= probe->huge_size / 4;
        bool is_due = probe->growth_since >= (touched != 0 ? PATIENCE : PATIENCE_IF_UNTOUCHED);
        if ((dense || is_due) &&
            __atomic_exchange_n(&probe->chunk, NULL, __ATOMIC_ACQ_REL) != NULL) {
            probe->found_sparse = !dense;
            *filled = touched == probe->huge_size ? chunk : NULL;
        }
    }
    size_t small = probe->found_sparse ? size : 0;
    if (LOAD(probe->chunk) == NULL &&
        (probe->found_sparse || probe->growth_since >= THP_PROBE_SPACING)) {
        STORE(probe->chunk, data);
        probe->growth_since = 0;
        small = max_size(small, probe->huge_size);
    }
    probe->growth_since += size;
    return small;
}

void thp_probe_withdraw(struct thp_probe *probe, const void *data, size_t size)
{
    char *chunk = LOAD(probe->chunk);
    if (chunk != NULL && ranges_overlap(chunk, probe->huge_size, data, size))
        __atomic_compare_exchange_n(&probe->chunk, &chunk, NULL, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_RELAXED);
}
