/* Reads one process's recording as a stream of records that agree with each other. Nothing in the
 * file is trusted, and it may be cut or still growing.
 *
 * What a caller can rely on:
 * - A START comes first. Each one begins anew: no buffer is live and the footprint is 0, until its
 *   snapshot says otherwise. A snapshot that only repeats what came before is left out.
 * - Slots are renumbered from 0 in order of first appearance, so they can index an array. A GET or
 *   LIVE names a free slot and a RECLAIM a live one. `from` is 0 or a slot that was seen, plus 1.
 * - Each id is defined once, before its first use and within the format's limits.
 * - Routes and the edges and origins of marks are known ones. A cause of a later release reads as
 *   RELEASE_OTHER. Bytes are at most READER_MAX_BYTES, and so are pages and runs of pages, as
 *   bytes. Alignments are 0 or a power of two. A RETYPE names a live slot and a type.
 * - A USE names an object, and a known action. Its type is 0 or a POOL_TYPE.
 * - A DOMAIN has a known kind and a name within the limit. A `parent` is 0 or another slot, plus 1,
 *   which is live, or will be by the end of the snapshot. A routed buffer has none, and its `from`
 *   never names an allocation of another domain.
 * - THREAD records and unknown kinds are left out, and a type of an unknown kind reads as 0.
 * After damage it carries on with the next segment, if there is one. */
#pragma once

#include "engine/type.h"
#include "format/plan.h"
#include "reader/stream.h"

#define READER_MAX_BYTES (UINT64_C(1) << 56)
#define READER_ALL_EVENTS UINT64_MAX
#define RELEASE_OTHER RELEASE_CAUSE_COUNT

/* An allocation, as its GET or LIVE gave it. */
struct recorded_buffer {
    uint64_t size;
    uint64_t weight; /* the bytes that it stands for: its size, unless it is a sample */
    uint64_t time;
    uint32_t stack;
    uint32_t type;
    uint32_t domain;
    uint32_t parent;
};

struct recorded_frame {
    uint64_t module;
    uint64_t address;
};

struct event {
    struct record record;
    uint64_t time; /* nanoseconds since the process's time 0 */
    uint64_t thread;
    uint32_t domain; /* of its allocation; 0 for a routed buffer, and for all other records */

    struct recorded_buffer buffer; /* of a GET, LIVE, RETYPE or RECLAIM */
    struct tarn_type type;         /* of a TYPE */
    struct slice names[2];         /* of a definition whose tail is one text or two */
    size_t frame_count;            /* of a STACK */
    struct recorded_frame frames[STACK_MAX_FRAMES];
};

struct reader;

/* Returns NULL, with the cause in `error`, if it is no recording that this release can read. */
struct reader *reader_open(struct stream_source source, struct text *error);
void reader_close(struct reader *reader);

const char *reader_name(const struct reader *reader);
const struct recording_header *reader_header(const struct reader *reader);

/* Returns NULL at the end. The event lasts until the next call. */
const struct event *reader_next_of_any_domain(struct reader *reader);

/* The same, passing over the allocations that are not routed buffers. */
static inline const struct event *reader_next(struct reader *reader)
{
    const struct event *event;
    do
        event = reader_next_of_any_domain(reader);
    while (event != NULL && event->domain != 0);
    return event;
}

/* How many it has handed out, of any domain. */
uint64_t reader_events(const struct reader *reader);

/* Before the first event: ends a growing recording where an earlier pass ended. */
void reader_stop_after(struct reader *reader, uint64_t events);

/* Describes the first cut or damage that was met, or returns NULL. */
const char *reader_damage(const struct reader *reader);

/* Parses the text of a PLAN record. Returns false if this version cannot. */
static inline bool record_plan(const struct record *record, struct plan *plan)
{
    char cause[64];
    struct text error = TEXT_OVER(cause);
    return plan_parse((struct slice){(const char *)record->tail, record->tail_size}, "", plan,
                      &error);
}
