/* What tarn inspect prints. */
#pragma once

#include <stdio.h>

#include "live/survey.h"
#include "model/model.h"
#include "util/json.h"

struct inspection {
    struct survey survey;
    struct model model; /* its account has one point, and it has processes only from recordings */
    bool lacks_room;    /* to read those */
};

void inspection_write_text(const struct inspection *inspection, FILE *out);
void inspection_write_json(const struct inspection *inspection, FILE *out);
void inspection_write_html(const struct inspection *inspection, FILE *out);
