/* Reads of the interpreter's memory that survive a wild pointer. The kernel is asked once about
 * each page, so they suit what this thread's own frames keep alive, not what others may unmap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool peek_range(uintptr_t address, size_t size);

/* These read 0 from an address that is unreadable or misaligned. */
uintptr_t peek_word(uintptr_t address);
int32_t peek_int(uintptr_t address);
uint8_t peek_byte(uintptr_t address);
