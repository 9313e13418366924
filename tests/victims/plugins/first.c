/* Shares its layout with second.c, apart from the name and the size of the frame. */
#include "victim.h"

static NOINLINE void from_first(void)
{
    volatile char frame[256] = {0};
    free(fill(malloc(BIG), SMALL, frame[0]));
}

void enter(void)
{
    from_first();
}
