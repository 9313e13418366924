/* Works out the account from a model's readings and holdings. The sites must have their names. */
#pragma once

#include "model/model.h"

void account_build(struct model *model);
