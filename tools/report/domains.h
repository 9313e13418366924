/* The text report's table of the allocations that are not routed buffers. */
#pragma once

#include <stdio.h>

#include "analysis/domains.h"

/* Prints the largest domains with their top sites in at most so many lines, and returns how many it
 * took. */
size_t print_domains(const struct domains *domains, FILE *out, size_t lines);
