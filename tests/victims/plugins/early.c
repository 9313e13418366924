/* A library that is busy before tarn's constructor and after its destructor. */
#include "victim.h"

static char *small, *big;

static void *work(void *unused)
{
    use(BIG);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    CHECK(dlsym(RTLD_NEXT, "no_such_symbol") == NULL);
    small = fill(calloc(1, SMALL), SMALL, 1);
    big = filled(BIG, 2);
    CHECK(dlerror() != NULL);
    join(start_thread(work, NULL));
    leave_idle_memory();
    in_child(leave_idle_memory);
}

__attribute__((destructor)) static void finish(void)
{
    check_and_free(realloc(small, BIG), SMALL, 1);
    check_and_free(realloc(big, 2 * BIG), BIG, 2);
    leave_idle_memory();
}
