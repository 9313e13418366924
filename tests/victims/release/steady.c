/* A server that reuses its buffers for several times the decay time of 0.2 s takes no new faults,
 * while what only its first request needed is released. */
#include "victim.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

/* Counts around the touches only, which leaves out the pages of a recording. */
static long request(void)
{
    const size_t sizes[] = {3 * MiB, BIG, 5 * MiB + 100, 1 * MiB};
    char *buffers[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        buffers[i] = malloc(sizes[i]);
    long before = faults();
    for (size_t i = 0; i < COUNT(sizes); i++)
        touch(buffers[i], sizes[i], 4 * KiB);
    long taken = faults() - before;
    for (size_t i = 0; i < COUNT(sizes); i++)
        free(buffers[i]);
    return taken;
}

int main(void)
{
    /* On huge pages, losing everything would cost only a handful of faults. */
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    use(40 * MiB);
    request();
    long taken = 0;
    double previous = now();
    for (int round = 0; round < 60 || resident() > 24 * MiB; round++) {
        CHECK(round < 2000);
        double start = now();
        long count = request();
        /* A stall of the machine is a real pause, in which memory may rightly go. */
        taken += now() - previous < 0.1 ? count : 0;
        previous = start;
        usleep(10000);
    }
    CHECK(taken < 50);
}
