/* Tells people what a tuning found. */
#pragma once

#include <stdio.h>

#include "tune/tuner.h"

/* Each line starts with `prefix`. */
void explain_tuning(FILE *out, const char *prefix, const struct tuning *tuning);

/* Says on stderr if the recording was too short to trust the plan. */
void explain_doubts(const struct tuning *tuning);
