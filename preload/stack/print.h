/* Prints a stack from inside a failing process, with the names that the modules' files hold.
 * Allocates nothing, and is safe in a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void stack_print(const char *title, const uint64_t *frames, size_t count);
