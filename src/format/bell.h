/* The page through which a recorded process asks `tarn record` for a reading of its memory, and
 * waits for it. It is a file in the recording's folder, which lasts only while the command runs. */
#pragma once

#include <stdint.h>

#define READINGS_FOLDER "readings"
#define BELL_FILE "bell"

/* Both sides change these atomically. The first two are futexes. */
struct bell {
    uint32_t asked;    /* counts the requests */
    uint32_t answered; /* what `asked` was when the last answer was begun */
    uint32_t highs;    /* counts the highest totals that no process had asked to be read */
};
