/* Threads allocate while 100 libraries with thread-local data are opened. The loader then resizes
 * each thread's table of such data from inside any access to it, the allocator's own included. */
#include "victim.h"

static void *libraries[100];
static size_t opened;

static void *use_each(void *unused)
{
    for (size_t i = 0; i < COUNT(libraries); i++) {
        while (__atomic_load_n(&opened, __ATOMIC_ACQUIRE) <= i) {
            use_site(3);
            usleep(50);
        }
        call(libraries[i], "use_thread_data");
    }
    return unused;
}

int main(void)
{
    struct crowd crowd;
    start_crowd(&crowd);
    pthread_t user = start_thread(use_each, NULL);
    for (size_t i = 0; i < COUNT(libraries); i++) {
        libraries[i] = open_plugin_copy("thread_data", (int)i);
        __atomic_store_n(&opened, i + 1, __ATOMIC_RELEASE);
    }
    join(user);
    for (size_t i = 0; i < COUNT(libraries); i++)
        CHECK(dlclose(libraries[i]) == 0);
    stop_crowd(&crowd);
}
