/* A 1 kHz signal unwinds the threads that allocate: with glibc's backtrace, or with the libunwind
 * that the argument names. */
#include "victim.h"
#include <execinfo.h>

static int (*unwind)(void **, int) = backtrace;
static int samples;

static void sample(int number)
{
    (void)number;
    void *frames[64];
    int saved = errno;
    if (unwind(frames, COUNT(frames)) > 0)
        __atomic_add_fetch(&samples, 1, __ATOMIC_RELAXED);
    errno = saved;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        unwind = (int (*)(void **, int))dlsym(open_library(argv[1], RTLD_GLOBAL), "unw_backtrace");
    /* The first call loads and allocates. */
    sample(0);
    struct crowd crowd;
    start_crowd(&crowd);
    on_timer(sample, 1000);
    for (unsigned site = 0; __atomic_load_n(&samples, __ATOMIC_RELAXED) < 100; site++)
        use_site(site % 4096);
    on_timer(SIG_IGN, 0);
    stop_crowd(&crowd);
}
