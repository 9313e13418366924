/* Reads the header of a recording, and tells whether this release can read the rest. */
#pragma once

#include "base/text.h"
#include "reader/stream.h"

/* Returns false, with the cause in `error`, if it cannot. */
bool header_read(struct stream_source source, struct recording_header *header, struct text *error);
