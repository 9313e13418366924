/* Frees through jemalloc's own function when that is there, as folly does. */
#include "victim.h"

__attribute__((weak)) void sdallocx(void *data, size_t size, int flags);

int main(void)
{
    CHECK(sdallocx != NULL);
    sdallocx(filled(BIG, 1), BIG, 0);
    return 0;
}
