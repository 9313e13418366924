/* The JSON that the page draws, which page/model.js unpacks. Only the page of the same release
 * reads it, so it is no interface. */
#pragma once

#include "passes/timeline/timeline.h"
#include "plan/replay/curve.h"

#define DATA_MAX_HALVINGS 16

/* Returns the text, to be freed. Each halving halves the length of its lists, keeping what matters
 * most, and thins the timelines for good. */
char *data_text(const struct model *model, struct timelines *timelines, const struct curve *curve,
                unsigned halvings);
