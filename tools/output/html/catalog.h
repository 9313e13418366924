/* The sites and types that a page has room for, numbered from 1, with their names and stacks.
 * Number 0 stands for all the others together. */
#pragma once

#include "model/model.h"
#include "util/json.h"

struct numbering {
    uint32_t *on_page; /* by number in the model */
    uint32_t *chosen;  /* the other way, from number 1 */
    size_t count;      /* of those chosen */
    size_t left_out;
};

struct catalog {
    struct numbering sites;
    struct numbering types;
};

/* Chooses at most `most` of each, and sets the keys of `data` that describe them. */
void catalog_make(struct catalog *catalog, const struct model *model, size_t most, json_t *data);

void catalog_free(struct catalog *catalog);

/* Like string_value, but a text that nobody would read to its end is cut. */
json_t *bounded_string_value(const char *text);

void append_number(json_t *array, uint64_t number);
