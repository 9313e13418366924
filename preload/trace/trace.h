/* The event stream, as any source of allocations sees it:
 *
 *     uint32_t domain = trace_add_domain(DOMAIN_ARENA, "my runtime", 0, 0);
 *     trace_allocation((struct allocation){.key = {domain, address}, .size = size});
 *     trace_free((struct allocation_id){domain, address});
 *
 * These take an allocation's stack themselves, and the heap's lock only for a snapshot. They are
 * thread-safe, leave errno alone, and do nothing unless the process may record. Report an
 * allocation once it exists, and a free before the id can be handed out again. */
#pragma once

#include "format/link.h"
#include "trace/event.h"

/* A snapshot needs the heap's state. This takes the heap's lock, which writes one if it is due, and
 * drops it again. It is set before the recorder starts. */
extern void (*trace_visit_heap)(bool may_create_file);

/* `device` and `interval` are as in a DOMAIN record. Returns 0 if the process does not record or
 * has too many; events in that domain are ignored. */
uint32_t trace_add_domain(enum domain_kind kind, const char *name, uint8_t device,
                          uint64_t interval);

/* Samples and mappings alone give a process no file until they hold this much. */
#define TRACE_WORTH_A_FILE (4 * MIB)

/* Returns whether it added a key. */
bool trace_allocation(struct allocation allocation);

/* These return whether it was live. The second is for the sampler: any call of free can come there,
 * so it first checks the room on the stack, which takes two system calls. */
bool trace_free(struct allocation_id key);
bool trace_free_sample(struct allocation_id key);

/* An allocation of this size has failed for lack of memory. */
void trace_refusal(size_t size);

/* These two are as in a REFUSAL and a LEVEL. */
void trace_device_refusal(uint32_t domain, size_t size, size_t free, size_t capacity);
void trace_level(uint32_t domain, uint64_t used, uint64_t idle);

/* For the heap, inside tarn and with no lock: waits for a reading if this free would end a peak. */
void trace_before_free(struct allocation_id key);

/* An allocator's own figures, as in a LEVEL. `measure` runs outside tarn, and may decline. */
struct level_meter {
    uint32_t domain;
    bool (*measure)(uint64_t *used, uint64_t *idle);
    uint64_t next_time;
};

/* Records them, unless that was done too recently for what it costs. Call it before a sample is
 * taken, which would stand for more than the allocator has yet handed out. */
void trace_measure_level(struct level_meter *meter);

/* As their namesakes in trace/recorder.h. A label may be NULL, and is cut at MARK_MAX_LABEL. */
void trace_use(const struct link_object *object, const struct link_use *use);
void trace_mark(enum mark_edge edge, enum mark_origin origin, const char *label);

/* This one also works from inside an allocation, where the unwinder comes upon a runtime, and
 * keeps the note for a recording that begins later. */
void trace_note_adapter(const char *name, bool active, const char *detail);
