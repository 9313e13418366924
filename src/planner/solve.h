/* Decides which part to lower next, by which means, and when to stop. */
#pragma once

#include "planner/problem.h"

/* Lowers the parts, and raises the problem's bound where it finds a proof.
 * Returns the steps that the search took. */
uint64_t solve(struct problem *problem, const tarn_pack_options *options, struct budget *budget);
