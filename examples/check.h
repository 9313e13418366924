/* The examples' way with errors. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <tarn.h>

static inline void check(tarn_status status)
{
    if (status != TARN_OK) {
        fprintf(stderr, "%s\n", tarn_status_text(status));
        exit(1);
    }
}
