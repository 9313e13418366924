/* Measures the whole process for the recording. It reads a file, so not under the heap's lock. */
#pragma once

#include "format/recording.h"

/* Fills in a SAMPLE, but for its delay. Returns false without /proc. */
bool sample_take(struct record *record, bool is_forked);
