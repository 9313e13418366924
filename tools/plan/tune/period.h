/* Finds the sequence of sizes that a trace repeats exactly. A report's cycles cannot stand in for
 * it: those may differ in every size, and a step must not. */
#pragma once

#include "plan/tune/trace.h"

/* The gets from `begin` up to `end` repeat every `length`, at least twice. */
struct period {
    size_t length;
    size_t begin;
    size_t end;
};

/* Picks the sequence that accounts for the most bytes, and its first run. Returns false if none of
 * up to `longest` gets accounts for a fair share. */
bool period_find(const struct trace *trace, size_t longest, struct period *period);
