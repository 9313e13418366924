#include "relayout/kernels.h"

#include <string.h>

void move_cells(const struct plane *plane, char *to, const char *from)
{
    for (ptrdiff_t x = 0; x < (ptrdiff_t)plane->across.extent; x++) {
        for (ptrdiff_t y = 0; y < (ptrdiff_t)plane->down.extent; y++)
            memcpy(to + x * plane->across.to + y * plane->down.to,
                   from + x * plane->across.from + y * plane->down.from, plane->cell);
    }
}

static kernel *choose(const struct plane *plane)
{
    (void)plane;
    return move_cells;
}

const struct kernels *kernels_find(tarn_relayout_kernels name)
{
    static const struct kernels portable = {TARN_RELAYOUT_PORTABLE, choose};
    return name == TARN_RELAYOUT_BEST || name == TARN_RELAYOUT_PORTABLE ? &portable : NULL;
}
