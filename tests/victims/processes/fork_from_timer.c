/* A timer's handler forks while the decay thread is being started and stopped. */
#include "victim.h"

static volatile int forks;

static void fork_once(int number)
{
    int saved = errno;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    forks += number != 0;
    errno = saved;
}

int main(void)
{
    /* Without tarn, glibc's own locks would make this unsafe in a process with threads. */
    on_timer(fork_once, 5000);
    while (forks < 150) {
        void *volatile buffer = malloc(8 * MiB);
        free(buffer);
    }
    _exit(0);
}
