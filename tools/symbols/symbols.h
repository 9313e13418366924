/* Gives every location at least one frame, and every site its name. */
#pragma once

#include "analysis/sites.h"

void symbols_resolve(struct sites *sites);
