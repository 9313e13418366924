/* How much of its arenas on the CPU ONNX Runtime uses, as one level over all sessions. Its C API
 * tells that from release 1.23 on. A session is only asked by a thread that has just run it, since
 * no other knows that it still exists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a table of the C API, of a release that is new enough, has all that these need. */
bool onnxruntime_arena_can_tell(void *const *api, size_t entries);

void onnxruntime_arena_after_run(void *const *api, void *session);
void onnxruntime_arena_before_release(void *session);
