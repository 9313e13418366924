/* Puts private, copy-on-write views of a sealed file in the place of a buffer's pages, and takes
 * them away again.
 *
 * The rest of vm/ takes a page for anonymous: dropping it gives zeros, and it may move. So views
 * lie only inside a live buffer whose malloc has returned, and each is replaced before that buffer
 * is free. realloc copies from such a buffer. */
#pragma once

#include "vm/vm.h"

/* Whether a view may take the place of these pages. Under the heap's lock. */
bool vm_may_view(const struct vm *vm, const void *data, size_t size);

/* Readies pages of a live buffer for a view, and changes no byte. Under the heap's lock; it makes
 * every deferred call first. */
void vm_prepare_view(struct vm *vm, char *data, size_t size);

/* Nobody may write meanwhile, and `bytes` are those of both the pages and the file. On failure the
 * pages still hold them. */
bool vm_map_view(struct vm *vm, char *data, size_t size, int file, const char *bytes);

/* Maps the pages of a view for reading, which spares the program the faults. */
void vm_populate_view(struct vm *vm, char *data, size_t size);

/* Defers putting fresh pages in the place of a view. Under the heap's lock. */
void vm_end_view(struct vm *vm, char *data, size_t size);
