/* A signal handler calls exit, fork or malloc_usable_size, most often in the middle of an
 * allocation. None is safe by the book; all happen, and work with glibc in a program of one thread.
 */
#include "victim.h"

static volatile sig_atomic_t signals, is_child;
static void *kept;

static void leave(int number)
{
    (void)number;
    exit(0);
}

static void fork_and_wait(int number)
{
    (void)number;
    pid_t child = fork();
    is_child = child == 0;
    CHECK(is_child || reap(child) == 0);
    signals++;
}

static void ask_for_size(int number)
{
    (void)number;
    CHECK(malloc_usable_size(kept) >= 2 * BIG);
    signals++;
}

static void allocate_until_signal(void (*handler)(int))
{
    struct itimerval once = {.it_value.tv_usec = 1000};
    sig_atomic_t before = signals;
    free(malloc(BIG));
    CHECK(signal(SIGALRM, handler) != SIG_ERR && setitimer(ITIMER_REAL, &once, NULL) == 0);
    while (signals == before)
        free(malloc(BIG));
    if (is_child)
        _exit(0);
}

static void exit_on_signal(void)
{
    allocate_until_signal(leave);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    kept = realloc(malloc(BIG), 2 * BIG);
    for (int round = 0; round < (is(argv[1], "size") ? 100 : 20); round++) {
        if (is(argv[1], "exit"))
            in_child(exit_on_signal);
        else
            allocate_until_signal(is(argv[1], "fork") ? fork_and_wait : ask_for_size);
    }
}
