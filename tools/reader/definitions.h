/* The ids that a recording has defined so far, and the checking and decoding of the records that
 * define them. It keeps nothing of what an id stands for. The tables start zeroed. */
#pragma once

#include "base/arith.h"
#include "util/event.h"

/* What becomes of a record. */
enum outcome {
    ACCEPT,
    SKIP,  /* it repeats an earlier one, or this release does not understand it */
    REJECT /* it is damaged, and so is the rest of its segment */
};

enum definition {
    UNDEFINED,
    DEFINED,
    NOT_UNDERSTOOD
};

/* Each holds an enum definition, by id. */
struct definitions {
    uint8_t modules[RECORDING_MAX_MODULES + 1];
    uint8_t stacks[RECORDING_MAX_STACKS + 1];
    uint8_t types[RECORDING_MAX_TYPES + 1];
    uint8_t sources[RECORDING_MAX_SOURCES + 1];
    uint8_t objects[RECORDING_MAX_NAMES + 1];
    uint8_t pool_types[RECORDING_MAX_NAMES + 1];
    uint8_t labels[RECORDING_MAX_NAMES + 1];
    uint8_t domains[RECORDING_MAX_DOMAINS + 1];
};

/* Whether a record may use an id of one of those tables. 0 means none. */
#define IS_KNOWN(table, id) ((id) == 0 || ((id) < COUNT_OF(table) && (table)[id] != UNDEFINED))

/* Takes a record of any kind that is neither an event nor part of a snapshot, and fills in the
 * event's names, type or frames. It skips the kinds that it does not know. */
enum outcome definitions_take(struct definitions *ids, struct event *event);

/* Returns false if the type is undefined. One that is not understood becomes 0. */
static inline bool definitions_use_type(const struct definitions *ids, uint64_t *type)
{
    if (!IS_KNOWN(ids->types, *type))
        return false;
    if (ids->types[*type] == NOT_UNDERSTOOD)
        *type = 0;
    return true;
}
