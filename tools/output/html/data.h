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

/* The files of page/ as one text, which `embed` makes at build time. The data goes at the mark. */
extern const char HTML_PAGE[];
#define PAGE_DATA_MARK "@DATA@"
