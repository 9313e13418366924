/* Prints and checks the state in which a program starts, before and after its first big buffer. */
#include "victim.h"

static void show_state(void)
{
    CHECK(dlerror() == NULL);
    CHECK(thread_count() == 1);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    printf("umask %zo, blocked %zx, ignored %zx, caught %zx\n",
           read_field("/proc/self/status", "Umask:", 8),
           read_field("/proc/self/status", "SigBlk:", 16),
           read_field("/proc/self/status", "SigIgn:", 16),
           read_field("/proc/self/status", "SigCgt:", 16));
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) != -1)
            printf("descriptor %d\n", fd);
}

int main(void)
{
    CHECK(errno == 0);
    show_state();
    use(BIG);
    show_state();
}
