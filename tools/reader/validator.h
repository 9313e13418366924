/* Checks each record against those before it, and makes of it an event that keeps the promises of
 * util/event.h. It knows nothing of files or of how records are encoded. */
#pragma once

#include "reader/definitions.h"
#include "reader/slots.h"

/* It starts zeroed, but for its page size. */
struct validator {
    struct event event;
    uint64_t page_size;
    bool in_snapshot;
    bool snapshot_repeats;
    struct slots slots;
    struct definitions ids;
};

/* Takes the record in `event`, of which the first must be a START. `follows_on` says that it opens
 * a segment, and that the segment just before was read to its end. */
enum outcome validator_take(struct validator *validator, bool follows_on);

void validator_free(struct validator *validator);
