/* Zeroing and copying buffers without making sparse ones resident. Callers own the memory, and
 * hold no lock. */
#pragma once

#include "vm/vm.h"

/* Zeroes whole pages of the workspace. */
void vm_zero(struct vm *vm, char *data, size_t size);

/* Copies for a realloc. `dirty` is the part of the target that may not be zero. The source's
 * contents are lost. If `may_remap`, a very big buffer's pages move instead. */
void vm_copy(struct vm *vm, char *target, struct extent dirty, char *source, size_t size,
             bool may_remap);
