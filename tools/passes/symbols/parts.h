/* The steps that lead from addresses to named sites, for use within this folder. */
#pragma once

#include "passes/symbols/search.h"

/* Looks up a module's locations, which are sorted by address. Those that the file says nothing of
 * get one empty frame. Returns NULL, or why the file cannot be used. */
const char *module_look_up(const struct module *module, const struct search *search,
                           struct location **locations, size_t count, struct intern *strings);

/* Sets the frame's function and short name, which the table of strings then owns. */
void frame_set_names(struct frame *frame, const char *symbol, struct intern *strings);

/* The frame has its names. `module` may be NULL. */
bool is_wrapper(const struct frame *frame, const struct module *module);

/* Marks the program's own wrappers too: those that have a wrapper's kind of name and are called
 * from several functions. */
void wrappers_infer(struct sites *sites);

/* Names every site, once every location has its frames. */
void sites_name(struct sites *sites);
