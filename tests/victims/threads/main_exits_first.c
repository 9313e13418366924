/* When main ends by pthread_exit, the program's last thread ends the process: exit handlers run
 * and stdout is flushed, although memory is still idle. */
#include "victim.h"

static void farewell(void)
{
    leave_idle_memory();
    printf("exit handler");
}

static void *outlive(void *main_thread)
{
    join(*(pthread_t *)main_thread);
    leave_idle_memory();
    printf("worker, ");
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t self;
    self = pthread_self();
    atexit(farewell);
    printf("main, ");
    leave_idle_memory();
    if (argc > 1 && is(argv[1], "worker"))
        start_thread(outlive, &self);
    pthread_exit(NULL);
}
