/* Allocates under 20,000 frames. */
#include "victim.h"

static NOINLINE size_t descend(size_t depth)
{
    if (depth == 0)
        return use_site(1);
    return opaque(descend(depth - 1)) + 1;
}

int main(void)
{
    for (size_t depth = 20000; depth < 20100; depth++)
        CHECK(descend(depth) == depth);
}
