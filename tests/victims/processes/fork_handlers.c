/* Fork handlers that allocate and that join a thread which frees, as OpenBLAS's does. With `early`
 * they are registered before any library's, so they run inside the allocator's own. */
#include "victim.h"

static pthread_t worker;
static bool stop;

static void *hold_a_buffer(void *unused)
{
    char *buffer = malloc(8 * MiB);
    touch(buffer, 1, 1);
    WAIT_UNTIL(raised(&stop));
    free(buffer);
    return unused;
}

static void start_worker(void)
{
    use(BIG);
    stop = false;
    worker = start_thread(hold_a_buffer, NULL);
}

static void stop_worker(void)
{
    raise_flag(&stop);
    join(worker);
    use(BIG);
}

static void register_early(int argc, char **argv)
{
    if (argc > 1 && is(argv[1], "early"))
        CHECK(pthread_atfork(stop_worker, start_worker, start_worker) == 0);
}

__attribute__((section(".preinit_array"), used)) static void (*hook)(int, char **) = register_early;

int main(int argc, char **argv)
{
    if (argc > 1 && is(argv[1], "late"))
        CHECK(pthread_atfork(stop_worker, start_worker, start_worker) == 0);
    start_worker();
    for (int round = 0; round < 3; round++)
        in_child(stop_worker);
    stop_worker();
}
