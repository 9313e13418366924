/* Forked workers share the parent's weights, carry none of its idle memory, and do not copy the
 * weights by allocating beside them. */
#include "victim.h"

#define WEIGHTS (32 * MiB)

static char *weights;
static size_t baseline;

static void worker(void)
{
    CHECK(resident() < baseline + WEIGHTS + 8 * MiB);
    for (int request = 0; request < 4; request++)
        use(1 * MiB);
    CHECK(holds(weights, WEIGHTS, 1));
    CHECK(read_field("/proc/self/smaps_rollup", "Shared_Dirty:", 10) * KiB >= WEIGHTS - 2 * MiB);
    CHECK(read_field("/proc/self/smaps_rollup", "Private_Dirty:", 10) * KiB < 10 * MiB);
}

int main(void)
{
    unmap_when_freed();
    baseline = resident();
    char *file = filled(32 * MiB, 2);
    weights = filled(WEIGHTS, 1);
    free(file);
    for (int i = 0; i < 2; i++)
        in_child(worker);
    check_and_free(weights, WEIGHTS, 1);
}
