/* The anonymous memory of a running process that has no recording: by the shapes of its mappings,
 * and under tarn by its counters. No owner has a site. */
#pragma once

#include "passes/account/ledger.h"

void account_unrecorded(struct ledger *ledger, const struct reading *reading,
                        const struct process_reading *process);
