/* The kernel refuses a growth, and then a buffer comes that would fit at the workspace's old end.
 */
#include "victim.h"

int main(void)
{
    char *first = filled(40 * MiB, 1);
    char *between = filled(4 * MiB, 2);
    char *last = filled(20 * MiB, 3);
    free(first);
    set_limit(RLIMIT_AS, read_field("/proc/self/status", "VmSize:", 10) * KiB + 100 * MiB);
    char *grown = realloc(last, 400 * MiB);
    CHECK(grown == NULL);
    check_and_free(last, 20 * MiB, 3);
    char *next = filled(21 * MiB, 4);
    char *more = filled(10 * MiB, 5);
    CHECK(holds(between, 4 * MiB, 2) && holds(next, 21 * MiB, 4) && holds(more, 10 * MiB, 5));
    return 0;
}
