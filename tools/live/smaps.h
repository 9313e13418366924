/* Reads a process's mappings, and tells from their shapes what the anonymous ones are for. */
#pragma once

#include "live/reading.h"

/* Adds the process, which has its pid, with its files. Takes over its name. It is left out if it
 * has ended, or belongs to another user. */
void smaps_read(struct reading *reading, struct process_reading process);
