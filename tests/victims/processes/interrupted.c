/* A signal handler calls exit or fork, most often in the middle of an allocation. Neither is safe
 * by the book; both are common, and work with glibc in a program of one thread. */
#include "victim.h"

static volatile sig_atomic_t forks;

static void leave(int number)
{
    (void)number;
    exit(0);
}

static void fork_and_wait(int number)
{
    (void)number;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(reap(child) == 0);
    forks++;
}

static void allocate_until_signal(void (*handler)(int))
{
    struct itimerval once = {.it_value.tv_usec = 1000};
    sig_atomic_t before = forks;
    free(malloc(BIG));
    CHECK(signal(SIGALRM, handler) != SIG_ERR && setitimer(ITIMER_REAL, &once, NULL) == 0);
    while (forks == before)
        free(malloc(BIG));
}

static void exit_on_signal(void)
{
    allocate_until_signal(leave);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (int round = 0; round < 20; round++) {
        if (is(argv[1], "exit"))
            in_child(exit_on_signal);
        else
            allocate_until_signal(fork_and_wait);
    }
}
