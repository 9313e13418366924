/* Measures the whole process for the recording. It reads a file, so under no lock. */
#pragma once

#include "format/recording.h"

/* Fills in a SAMPLE, but for its delay. Returns false without /proc. */
bool process_sample_take(struct record *record, bool is_forked);
