/* How to step from one frame to its caller's, as libunwind reads it from the unwind tables.
 *
 * libunwind's own backtrace takes the loader's lock, checks addresses through a pipe whose number
 * the program may reuse, and trusts its cache after a dlclose. So it runs here on an imaginary
 * machine instead, once per return address, and what it reads there becomes a rule that the walk
 * can follow by itself. */
#pragma once

#include "stack/modules.h"

/* The registers that a frame's address can depend on. */
enum {
    REGISTER_IP,
    REGISTER_SP,
    REGISTER_FP,
    REGISTER_EXTRA,
    REGISTER_COUNT
};

#define RULE_MAX_LOADS 6

/* A value plus an offset. The values are the registers, then the result of each load so far. */
struct term {
    uint8_t value;
    int32_t offset;
};

struct rule {
    bool ends; /* there is no caller, or no telling where it is */
    uint8_t load_count;
    struct term loads[RULE_MAX_LOADS]; /* addresses */
    struct term results[REGISTER_COUNT];
};

/* Opens libunwind. Returns NULL, or the cause of failure. */
const char *rule_init(void);

/* For the call that returns to `address`. Under the unwinder's lock. */
void rule_derive(const struct module *module, uintptr_t address, struct rule *rule);
