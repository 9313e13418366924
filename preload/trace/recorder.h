/* Writes what the router sees and does into the recording, in the router's order. Every call does
 * nothing while no recording is being made. When writing fails it warns once and stops for good.
 * The heap's lock guards all but recorder_is_on and recorder_drain. */
#pragma once

#include "format/link.h"
#include "router/router.h"
#include "stack/stack.h"

/* The command's first process gets its file at once, and any other with its first buffer. */
void recorder_init(const struct router *router);
void recorder_after_fork_in_child(void);
void recorder_finish(void);

bool recorder_is_on(void);

/* Call after every unlock of the heap's lock, still inside tarn: does the work that can wait until
 * then. It keeps errno. */
void recorder_drain(void);

/* Nanoseconds since this process's time 0, whether or not it records. */
uint64_t recorder_time(void);

/* Ask before each use of the router. A snapshot is due after a pause and when a window moves on. */
bool recorder_wants_snapshot(bool may_create_file);
void recorder_snapshot(const struct router *router);

/* Also fills in the buffer's note. A stack may be NULL. */
void recorder_get(const struct router *router, const struct grant *grant, unsigned flags,
                  const struct buffer *from, size_t fresh, const struct stack *stack);
void recorder_retype(struct buffer *buffer, const struct tarn_type *type);
void recorder_reclaim(uint32_t slot, size_t dropped, bool in_place, const struct stack *stack);
void recorder_release(enum release_cause cause, uint64_t argument, size_t bytes,
                      const struct stack *stack);
void recorder_warm(size_t allowed, size_t fresh);

/* A call on one of the program's own pools or workspaces. */
void recorder_use(const struct link_object *object, const struct link_use *use,
                  const struct stack *stack);

/* A cycle that begins before the process has a file is marked at its thread's first get. */
void recorder_mark(enum mark_edge edge, enum mark_origin origin, const char *label);

/* Keeps the note even while no recording is being made. */
void recorder_note_adapter(const char *name, bool active, const char *detail);

/* Whether it is time to measure the process. It says so to one caller only. */
bool recorder_claim_sample(void);
void recorder_sample(struct record *sample);
