/* A reading as a file of gzipped JSON, which docs/formats.md describes. */
#pragma once

#include "live/reading.h"

#define READING_SUFFIX ".json.gz"

/* The file appears whole, or not at all. */
bool reading_write(const struct reading *reading, const char *path);

/* Adds the readings in each operand's folder of them, if it has one, and warns of those that cannot
 * be read. The operands end with NULL. Nothing in a file is trusted. */
void readings_load(struct readings *readings, char *const *operands);
