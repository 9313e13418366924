/* A census as a table, as JSON, and as Prometheus text. */
#pragma once

#include <stdio.h>

#include "top/census.h"

/* With an `earlier` census, gets and spills are rates since then. At most `rows` lines. */
void view_table(FILE *out, const struct census *census, const struct census *earlier, size_t width,
                size_t rows);
void view_json(FILE *out, const struct census *census);
void view_prometheus(FILE *out, const struct census *census);
