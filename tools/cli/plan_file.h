/* Reads a plan that the command line names. */
#pragma once

#include "format/plan.h"

/* Returns false after logging why. */
bool plan_file_read(const char *path, struct plan *plan);
