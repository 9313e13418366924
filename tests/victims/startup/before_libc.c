/* Allocates before any constructor, libc's included, when getenv does not work yet. */
#include "victim.h"

static char *early;

static void before_constructors(void)
{
    early = filled(BIG, 1);
    use(SMALL);
}

__attribute__((section(".preinit_array"), used)) static void (*hook)(void) = before_constructors;

int main(void)
{
    check_and_free(realloc(early, 2 * BIG), BIG, 1);
    use(32 * KiB);
    use(BIG);
}
