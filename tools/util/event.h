/* One process's events, decoded and in agreement with each other, and the interface of whatever
 * supplies them. A consumer need not know where they come from, and can rely on this:
 * - A START comes first. Each one begins anew: no buffer is live and the footprint is 0, until its
 *   snapshot says otherwise. A snapshot that only repeats what came before is left out.
 * - Slots are renumbered from 0 in order of first appearance, so they can index an array. A GET or
 *   LIVE names a free slot and a RECLAIM a live one. `from` is 0 or a slot that was seen, plus 1.
 * - Each id is defined once, before its first use and within the format's limits.
 * - Routes and the edges and origins of marks are known ones. A cause of a later release reads as
 *   RELEASE_OTHER. Bytes are at most EVENT_MAX_BYTES, and so are pages and runs of pages, as
 *   bytes. Alignments are 0 or a power of two. A RETYPE names a live slot and a type.
 * - A USE names an object, and a known action. Its type is 0 or a POOL_TYPE.
 * - A DOMAIN has a known kind and a name within the limit. A `parent` is 0 or another slot, plus 1,
 *   which is live, or will be by the end of the snapshot unless that is cut or damaged. Parents
 *   in a snapshot may form a circle. A routed buffer has none, and its `from` never names an
 *   allocation of another domain.
 * - THREAD records and unknown kinds are left out, and a type of an unknown kind reads as 0. */
#pragma once

#include "engine/type.h"
#include "format/plan.h"
#include "format/recording.h"

#define EVENT_MAX_BYTES (UINT64_C(1) << 56)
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
    uint32_t
        domain; /* of its allocation, LEVEL or REFUSAL; 0 for a routed buffer, and for the rest */

    struct recorded_buffer buffer; /* of a GET, LIVE, RETYPE or RECLAIM; a REFUSAL has the stack */
    struct tarn_type type;         /* of a TYPE */
    struct slice names[2];         /* of a definition whose tail is one text or two */
    size_t frame_count;            /* of a STACK */
    struct recorded_frame frames[STACK_MAX_FRAMES];
};

struct event_source {
    const char *name;
    struct recording_header header;
    uint64_t events;    /* handed out so far, of any domain */
    const char *damage; /* the first cut or damage that was met, or NULL */

    /* Returns NULL at the end. The event lasts until the next call. */
    const struct event *(*next)(struct event_source *source);
};

/* The next event, passing over the allocations that are not routed buffers. */
static inline const struct event *source_next_routed(struct event_source *source)
{
    const struct event *event;
    do
        event = source->next(source);
    while (event != NULL && event->domain != 0);
    return event;
}

/* Reads one process's events. It returns false after logging why. */
typedef bool source_visitor(struct event_source *source, void *context);

/* The first so many events of a process, to be read any number of times. `visit` returns false,
 * after one line, if they can no longer be read or the visitor failed. */
struct event_log {
    const char *name;
    uint64_t events;
    bool (*visit)(const struct event_log *log, source_visitor *visitor, void *context);
};

/* Parses the text of a PLAN record. Returns false if this version cannot. */
static inline bool record_plan(const struct record *record, struct plan *plan)
{
    char cause[64];
    struct text error = TEXT_OVER(cause);
    return plan_parse((struct slice){(const char *)record->tail, record->tail_size}, "", plan,
                      &error);
}
