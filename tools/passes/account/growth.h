/* Finds the owners that were still growing in the last part of the run. That is a description and
 * no verdict: a program that loads until its end grows too. */
#pragma once

#include "model/account.h"

void account_find_growth(struct account *account);
