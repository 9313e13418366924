/* Finds the owners of what is not anonymous: mapped files, shared memory, and in a container the
 * page cache and the kernel's own memory. */
#pragma once

#include "passes/account/ledger.h"

void account_files(struct ledger *ledger, const struct reading *reading);
void account_kernel(struct ledger *ledger, const struct reading *reading);

/* Enters a library's or the program's variables. */
void account_static_data(struct ledger *ledger, const char *path, double bytes);
