/* Writes events into the recording, in the order of its own lock. That comes after the heap's,
 * which holds it for each of its sections, so that routed buffers appear in the router's order.
 * While the recording is paused, only the table of live allocations is kept up. When writing fails,
 * it warns once and stops for good. Sources other than the heap use trace/trace.h. */
#pragma once

#include "format/link.h"
#include "os/sys.h"
#include "router/router.h"
#include "trace/event.h"

struct recorder_workspace {
    uintptr_t base;
    size_t range;
    size_t inherited; /* as in a START */
};

/* `flags` are the header's. The command's first process warns, and has its file at once: it must
 * write a snapshot next. Any other gets its file with its first allocation. */
void recorder_init(const struct options *options, uint32_t flags, size_t huge_page_size,
                   struct recorder_workspace workspace, bool is_first);

/* For a process that runs already, under the lock. `control` is a mapped control file. The second
 * ends the recording, and returns the error that had ended it before, or 0. */
void recorder_attach(const struct options *options, uint32_t flags, size_t huge_page_size,
                     struct recorder_workspace workspace, const char *control);
int recorder_detach(void);

/* Whether the process may record, and whether it does just now. */
bool recorder_is_enabled(void);
bool recorder_is_on(void);
bool recorder_has_file(void);

/* What the live allocations stand for, without mappings, and without what lies in another. */
uint64_t recorder_live_bytes(void);

/* Only inside tarn. */
void recorder_lock(void);
void recorder_unlock(void);
bool recorder_is_locked(void); /* by any thread */
extern HIDDEN THREAD_LOCAL bool recorder_is_mine;

/* After the heap's lock and this one: measures the whole process. */
void recorder_sample_process(bool only_if_due);

/* ---- Under the lock ---- */

/* Ask before any event. A snapshot is due after a pause and when a window moves on. */
bool recorder_wants_snapshot(bool may_create_file);

/* `router` is NULL if the backend has none. */
void recorder_snapshot(const struct router *router, const struct counters *counters);

/* A key that is still live is first freed. One that is unknown, such as a parent process's, is
 * passed over. `dropped` and `in_place` are as in a RECLAIM. */
void recorder_allocation(const struct allocation *allocation);
bool recorder_free(struct allocation_id key, const struct stack *stack, size_t dropped,
                   bool in_place);

/* Ends what ranges have of these addresses. This and the last tell whether they found anything. */
bool recorder_free_range(uintptr_t start, size_t size);

bool recorder_knows(struct allocation_id key);

/* An allocation's part of recorder_live_bytes, or 0 if it is unknown. */
uint64_t recorder_weight_of(struct allocation_id key);

/* For a RELEASE, a WARM, a LEVEL or a REFUSAL. Fills in the delay and the stack. */
void recorder_event(struct record event, const struct stack *stack);

/* A call on one of the program's own pools or workspaces. */
void recorder_use(const struct link_object *object, const struct link_use *use,
                  const struct stack *stack);

/* A cycle that begins before the process has a file is marked at its thread's first allocation. */
void recorder_mark(enum mark_edge edge, enum mark_origin origin, const char *label);

/* Keeps the note even while the recording is paused. */
void recorder_note_adapter(const char *name, bool active, const char *detail);

void recorder_after_fork_in_child(void);

/* In a child whose parent did not record, and so forked without the lock. */
void recorder_after_untraced_fork(void);

void recorder_finish(void);
const char *recorder_check(void);
