/* Loads where first.c was. */
#include "victim.h"

static NOINLINE void from_second(void)
{
    volatile char frame[2048] = {0};
    free(fill(malloc(2 * BIG), SMALL, frame[0]));
}

void enter(void)
{
    from_second();
}
