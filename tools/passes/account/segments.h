/* Cuts a process's anonymous areas into segments, each of which one allocation covers, or none.
 * Samples take no part, since they stand for more than their own addresses. Where allocations
 * overlap, the process's own comes before an inherited one, what lies in a mapping before the
 * mapping, and else the later one: so a tensor takes its bytes from the arena that it lies in. */
#pragma once

#include "passes/account/lineage.h"

struct segment {
    uint64_t start, end;
    const struct area *area;
    const struct held *held;      /* or NULL */
    const struct held *last_user; /* of one that none covers, or NULL */
};

struct segments {
    ARRAY(struct segment) all; /* by address */
};

static inline bool is_sample(const struct holding *holding)
{
    return holding->weight != holding->size;
}

struct segments segments_of(const struct process_reading *process, const struct lineage *lineage);

/* NULL if no area has the address. */
const struct segment *segments_find(const struct segments *segments, uint64_t address);

/* What the process is charged for a range of addresses. */
struct charge {
    double exclusive, shared;
};
struct charge charge_of(const struct process_reading *process, uint64_t start, uint64_t end);

static inline double charge_total(struct charge charge)
{
    return charge.exclusive + charge.shared;
}

/* The place of the first run of pages that ends above the address, or else their count. */
size_t first_run_from(const struct process_reading *process, uint64_t address);
