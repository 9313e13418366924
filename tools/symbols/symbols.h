/* Gives every location at least one frame, and every site its name. */
#pragma once

#include "symbols/search.h"

void symbols_resolve(struct sites *sites);

/* The first step of that alone: reads the modules' files for the locations without a frame. */
void symbols_look_up(struct sites *sites, const struct search *search);
