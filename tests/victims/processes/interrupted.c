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

static char *victims[400];

/* It may fail, but must lose nothing. */
static void shrink_one(int number)
{
    (void)number;
    char *moved = realloc(victims[signals], 1000);
    CHECK((moved != NULL ? moved : victims[signals])[100] == 7);
    if (++signals < (int)COUNT(victims))
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 25}, NULL);
}

static void shrink_while_tables_grow(void)
{
    free(malloc(2000)); /* glibc has room for the shrunk blocks, and is never interrupted */
    for (size_t index = 0; index < COUNT(victims); index++)
        victims[index] = fill(calloc(1, 70000), 200, 7);
    CHECK(signal(SIGALRM, shrink_one) != SIG_ERR);
    for (int count = 0; count < 8000; count++) {
        if (count == 1500)
            raise(SIGALRM);
        CHECK(malloc(70000) != NULL);
    }
    signal(SIGALRM, SIG_IGN);
}

static void *allocate_for_ever(void *unused)
{
    for (;; usleep(50))
        free(malloc(BIG));
    return unused;
}

/* The other thread holds the heap's lock, and waits for the recorder's, which this one has. */
static void ask_for_sizes_while_marking(void)
{
    void (*mark)(const char *) = dlsym(RTLD_DEFAULT, "tarn_mark");
    sigset_t alarm, before;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, &before);
    start_thread(allocate_for_ever, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    CHECK(mark != NULL && signal(SIGALRM, ask_for_size) != SIG_ERR);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (int count = 0; count < 200000; count++)
        mark("request");
    signal(SIGALRM, SIG_IGN);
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
    if (is(argv[1], "realloc") || is(argv[1], "marks")) {
        (is(argv[1], "marks") ? ask_for_sizes_while_marking : shrink_while_tables_grow)();
        return 0;
    }
    for (int round = 0; round < (is(argv[1], "size") ? 100 : 20); round++) {
        if (is(argv[1], "exit"))
            in_child(exit_on_signal);
        else
            allocate_until_signal(is(argv[1], "fork") ? fork_and_wait : ask_for_size);
    }
}
