/* What one process held on one GPU, and whose it was. It is never added to the host's memory.
 * passes/devices/ works it out. */
#pragma once

#include "format/devices.h"
#include "model/sites.h"
#include "model/types.h"

struct process;

/* The tensors, or the direct allocations, of one site. */
struct device_site {
    const struct site *site;
    enum device_part part;
    const struct type *type; /* of its largest allocation, or NULL */
    uint64_t largest;
    struct usage usage;
    uint64_t at_failure;
};

/* A tensor's block, a direct allocation or a segment. */
struct device_block {
    uint64_t address, size;
    uint64_t wanted; /* the size without what PyTorch's allocator left on its end */
    enum device_part part;
    struct device_site *owner; /* NULL for a segment */
};

struct device_blocks {
    ARRAY(struct device_block) all; /* by address, with a segment before its first block */
};

/* The last allocation that failed for lack of memory. */
struct device_failure {
    uint64_t count; /* of all */
    uint64_t size;
    enum device_part part;
    const struct site *site;
    struct device_levels levels;
    uint64_t free, capacity;  /* of the whole device, or 0 */
    uint64_t largest_gap;     /* in PyTorch's segments */
    uint64_t expandable_need; /* what PyTorch would have had to reserve with that setting, or 0 */
    bool went_on;             /* a later allocation of that part succeeded */
};

/* Whether it is known what PyTorch would have reserved with expandable_segments. */
enum forecast {
    FORECAST_MADE,
    FORECAST_NO_SEGMENTS, /* tarn saw none, as when the setting is on already */
    FORECAST_PARTIAL,     /* the recording lacks events */
    FORECAST_FULL_DEVICE, /* the device ran out, which changes what the allocator does */
    FORECAST_POOLS        /* streams, graphs or settings kept free blocks from being used */
};

struct device_use {
    uint64_t number; /* as the process knows it */
    struct device_bus bus;
    struct device_levels most;    /* each at its own highest */
    struct device_levels at_peak; /* when most was in use */
    struct device_levels at_end;
    uint64_t most_held; /* reserved and direct together */
    uint64_t peak_time;
    uint64_t requested_bytes, typed_bytes;
    uint64_t retries; /* segments that were refused, after which PyTorch empties its cache */
    enum forecast forecast;
    uint64_t expandable_reserved; /* at most, if the forecast was made */
    struct device_failure failure;
    ARRAY(struct device_site *) sites;
    struct device_blocks last_blocks;
    ARRAY(uint64_t) held_at_readings;
};

enum device_owner_kind {
    DEVICE_OWNER_TENSORS,
    DEVICE_OWNER_DIRECT,
    DEVICE_OWNER_IDLE,
    DEVICE_OWNER_KIND_COUNT
};

extern const char *const DEVICE_OWNER_KEYS[DEVICE_OWNER_KIND_COUNT];
extern const char *const DEVICE_OWNER_WORDS[DEVICE_OWNER_KIND_COUNT];

struct device_owner {
    enum device_owner_kind kind;
    char *name;
    const struct site *site; /* or NULL, as is the type */
    const struct type *type;
    uint64_t bytes;
};

struct device_owners {
    ARRAY(struct device_owner) all; /* the largest first */
    uint64_t kinds[DEVICE_OWNER_KIND_COUNT];
    uint64_t total;
};

/* In a report it is of the peak, and for a running process of this moment. */
struct device_account {
    uint64_t pid;                  /* 0 for a device of which only the driver tells */
    const struct process *process; /* NULL without a recording, as is `use` */
    const struct device_use *use;
    struct live_device device; /* with the highest levels, or the present ones */
    struct device_owners owners;

    /* These are of the whole device. */
    uint64_t capacity; /* or 0 */
    uint64_t unseen;   /* in use, and in none of the accounts */
    bool has_driver;   /* else the last is unknown */
};

struct device_accounts {
    ARRAY(struct device_account) all; /* the largest first */
};

#define DEVICE_UNSEEN_WORDS "contexts, libraries with a runtime of their own, other programs"

/* Tells a DOMAIN_DEVICE's part and bus from its name. Returns false if it is another source's. */
bool device_domain_parse(const char *name, enum device_part *part, struct device_bus *bus);
bool is_device_segments(enum domain_kind kind, const char *name);

static inline uint64_t device_held(struct device_levels levels)
{
    return levels.reserved + levels.direct;
}

void device_use_free(struct device_use *use);
void device_owners_free(struct device_owners *owners);
void device_accounts_free(struct device_accounts *accounts);
