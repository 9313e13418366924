/* Gives every location at least one frame, and every site its name. */
#pragma once

#include "passes/symbols/search.h"

/* `uses_library` says that the program made pools or workspaces with libtarn. */
void symbols_resolve(struct sites *sites, bool uses_library);

/* The same, with the modules' files under `root`, which may be NULL. */
void symbols_resolve_under(struct sites *sites, const char *root, bool uses_library);

/* The first step of that alone: reads the modules' files for the locations without a frame. */
void symbols_look_up(struct sites *sites, const struct search *search);
