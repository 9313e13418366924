/* No allocation function is a cancellation point, whatever files or locks it uses inside. */
#include "victim.h"

static bool finished;

static void *work(void *unused)
{
    CHECK(pthread_cancel(pthread_self()) == 0);
    for (unsigned site = 0; site < 5000; site++)
        use_site(site);
    leave_idle_memory();
    malloc_trim(0);
    raise_flag(&finished);
    pthread_testcancel();
    return unused;
}

int main(void)
{
    CHECK(join(start_thread(work, NULL)) == PTHREAD_CANCELED && raised(&finished));
    use(BIG);
}
