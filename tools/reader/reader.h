/* Reads one process's recording as a source of events. Nothing in the file is trusted, and it may
 * be cut or still growing. After damage it carries on with the next segment, if there is one. */
#pragma once

#include "reader/stream.h"
#include "util/event.h"

#define READER_ALL_EVENTS UINT64_MAX

/* Returns NULL, with the cause in `error`, if it is no recording that this release can read.
 * `most_events` ends a growing recording where an earlier pass ended. */
struct event_source *reader_open(struct stream_source bytes, uint64_t most_events,
                                 struct text *error);
void reader_close(struct event_source *source);
