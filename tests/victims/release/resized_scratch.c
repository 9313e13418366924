/* No buffer of this malloc is ever freed as it is, yet none is kept: their pages must stay warm. */
#include "victim.h"

static long faults(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_minflt;
}

int main(void)
{
    long before = 0;
    for (int round = 0; round < 60; round++) {
        if (round == 10)
            before = faults();
        check_and_free(realloc(filled(2 * MiB, 1), 3 * MiB), 2 * MiB, 1);
    }
    CHECK(faults() - before < 500);
}
