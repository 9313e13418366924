/* Turns a symbol into the names that people read. */
#pragma once

#include "model/sites.h"

/* Sets the frame's function and short name, which the table of strings then owns. */
void frame_set_names(struct frame *frame, const char *symbol, struct intern *strings);
