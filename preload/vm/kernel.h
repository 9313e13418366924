/* Real pages for vm/. */
#pragma once

#include "vm/region.h"

extern const struct vm_hooks KERNEL_HOOKS;

/* Chooses addresses far from where the kernel puts other mappings, and maps nothing. */
bool kernel_place_region(struct region *region);

/* 0 if transparent huge pages are off, or too big to be of use. */
size_t kernel_huge_page_size(void);

/* Whether it has any, on or off. */
bool kernel_has_huge_pages(void);

bool kernel_has_several_nodes(void);
