/* Gives each byte that a process holds on a GPU one owner. The model has its names. */
#pragma once

#include "model/model.h"

void device_accounts_build(struct model *model);

/* At the last failure. */
struct device_owners device_owners_at_failure(const struct device_use *use);
