/* Finds the owners of one process's anonymous memory in a reading.
 *
 * An allocation that was recorded in full owns the resident pages at its addresses. The rest of an
 * allocator's memory is a pool: glibc's heaps, or all the mappings of one caller of mmap, if any
 * sample lies in them. Each sample claims from its pool what it stands for, as far as its own page
 * is resident and the process's. Where the allocator gave its own figure, the claims are scaled to
 * that, within their error. What nothing claims of a pool is idle. */
#pragma once

#include "passes/account/ledger.h"

void account_anonymous(struct ledger *ledger, const struct model *model,
                       const struct reading *reading, const struct process_reading *process);
