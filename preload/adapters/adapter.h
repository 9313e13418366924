/* All that an adapter needs. An adapter is one file that exports functions under a runtime's own
 * names, and passes each call on:
 *
 *     EXPORT int engine_run(void *engine)
 *     {
 *         static struct hook hook = {.symbol = "engine_run", .on_resolve = note_build};
 *         struct call call = {HOOK_RESOLVE(&hook).function, engine};
 *         if (call.real == NULL)
 *             return ENGINE_FAILED;
 *         adapter_run_cycle("engine_run", call_real, &call);
 *         return call.result;
 *     }
 *
 * Everything here is thread-safe, leaves errno alone and lets C++ exceptions pass. */
#pragma once

#include "adapters/hook.h"
#include "os/sys.h"
#include "stack/watchers.h"
#include "trace/trace.h"

/* Tells the recording, now or whenever one is made, that the adapter has met its runtime. The text
 * is the build that it recognised, or else what was missing, in the formats of base/text.h. A later
 * note under the same name replaces it. Takes the recorder's lock, so it is not for every call. */
__attribute__((format(printf, 3, 4))) void adapter_note(const char *name, bool active,
                                                        const char *format, ...);

/* Runs `call` as one cycle, which also ends if it throws. A cycle inside another one on the same
 * thread is part of that one. The label must be static. */
void adapter_run_cycle(const char *label, void (*call)(void *context), void *context);

/* Runs `call` with a type hint: the first buffer of exactly its size that this thread gets
 * meanwhile has that type. */
void adapter_run_typed(const struct tarn_type *type, void (*call)(void *context), void *context);
