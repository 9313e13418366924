/* Finds the owners of what is not anonymous: mapped files, shared memory, and in a container the
 * page cache and the kernel's own memory. */
#pragma once

#include "passes/account/ledger.h"

void account_files(struct ledger *ledger, const struct reading *reading);
void account_kernel(struct ledger *ledger, const struct reading *reading);

/* Enters an area whose kind says whose it is, and passes over any other. */
void account_plain_area(struct ledger *ledger, const struct reading *reading,
                        const struct area *area, double bytes);
