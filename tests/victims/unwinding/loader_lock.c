/* A dl_iterate_phdr callback holds the loader's lock. Meanwhile, as named:
 *   allocate  the callback allocates, and so do other threads;
 *   wait      it waits for a mutex whose holder allocates from new sites;
 *   fork      another thread forks, and the child, where the lock stays held, allocates. */
#include "victim.h"
#include <link.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool inside;

static int callback(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    static unsigned site;
    raise_flag(&inside);
    pthread_mutex_lock(&mutex);
    use_site(site++);
    pthread_mutex_unlock(&mutex);
    return 0;
}

static void *iterate(void *unused)
{
    for (int round = 0; round < 200; round++)
        dl_iterate_phdr(callback, NULL);
    return unused;
}

static void use_new_sites(void)
{
    for (unsigned site = 5000; site < 5050; site++)
        use_site(site);
    leave_idle_memory();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (is(argv[1], "allocate")) {
        struct crowd crowd;
        start_crowd(&crowd);
        iterate(NULL);
        stop_crowd(&crowd);
        return 0;
    }
    pthread_mutex_lock(&mutex);
    pthread_t thread = start_thread(iterate, NULL);
    WAIT_UNTIL(raised(&inside));
    if (is(argv[1], "fork"))
        in_child(use_new_sites);
    else
        use_new_sites();
    pthread_mutex_unlock(&mutex);
    join(thread);
}
