/* The pieces that the JSON documents share. */
#pragma once

#include "analysis/sites.h"
#include "util/values.h"

void set_numbers(json_t *object, const char *const *keys, const uint64_t *numbers, size_t count);
void set_source(json_t *object, const char *file, unsigned line);

/* What the site is, without its frames and figures. */
json_t *site_object(const struct site *site);
