/* The program's own pools and workspaces, in the text report and in the JSON. */
#pragma once

#include <stdio.h>

#include "analysis/objects.h"
#include "report/json_values.h"

/* Prints the neediest in at most so many lines, and returns how many it took. */
size_t print_objects(const struct objects *objects, FILE *out, size_t lines);

/* The list of pools, or of workspaces. */
json_t *objects_value(const struct objects *objects, bool pools);
