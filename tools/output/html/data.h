/* The JSON that the page draws, which page/model.js unpacks. Only the page of the same release
 * reads it, so it is no interface. */
#pragma once

#include <stdio.h>

#include "findings/ranking.h"
#include "passes/timeline/timeline.h"
#include "plan/replay/curve.h"
#include "util/json.h"

#define DATA_MAX_HALVINGS 16

/* Returns the text, to be freed. Each halving halves the length of its lists, keeping what matters
 * most, and thins the timelines for good. The ranking may be NULL. */
char *data_text(const struct ranking *ranking, const struct model *model,
                struct timelines *timelines, const struct curve *curve, unsigned halvings);

/* The same for a page of the account alone. It consumes `notes`, pairs of a heading and a text. */
char *data_text_of_account(const struct model *model, const char *title, json_t *notes);

void html_write_page(const char *data, FILE *out);

/* The files of page/ as one text, which `embed` makes at build time. The data goes at the mark. */
extern const char HTML_PAGE[];
#define PAGE_DATA_MARK "@DATA@"
