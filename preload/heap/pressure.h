/* Tells when a cgroup's limit is near enough that memory must go back. Thread-safe, and called
 * without the heap's lock, as it reads files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How much should be released before `growth` more bytes are touched. Unless `afresh`, a recent
 * reading serves while it leaves ample room. */
size_t pressure_shortfall(size_t growth, bool afresh);

/* Whether the last reading found any limit. */
bool pressure_is_possible(void);

/* How much can be touched in advance: the room under the limits, and half of the machine's. */
size_t pressure_room(void);

void pressure_after_fork_in_child(void);
