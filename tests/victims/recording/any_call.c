/* Under a recording, any small malloc and any mmap may unwind and take locks. These programs count
 * on their doing neither. */
#include <fenv.h>
#include <sys/syscall.h>

#include "victim.h"

static bool stop;
static unsigned parked, resumed;

static void churn(size_t count)
{
    while (count-- != 0)
        free(malloc(opaque(2000)));
}

static void *churn_until_stopped(void *unused)
{
    while (!raised(&stop)) {
        churn(100);
        malloc_trim(0); /* holds an arena's lock */
    }
    return unused;
}

static void park(int number)
{
    (void)number;
    unsigned round = __atomic_add_fetch(&parked, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&resumed, __ATOMIC_SEQ_CST) != round)
        usleep(20);
}

/* As a garbage collector does. */
static void stop_the_world(void)
{
    CHECK(signal(SIGUSR1, park) != SIG_ERR);
    pthread_t thread = start_thread(churn_until_stopped, NULL);
    time_t end = time(NULL) + 2;
    for (unsigned round = 1; round <= 500 && time(NULL) < end; round++) {
        CHECK(pthread_kill(thread, SIGUSR1) == 0);
        while (__atomic_load_n(&parked, __ATOMIC_SEQ_CST) != round)
            usleep(20);
        CHECK(munmap(map(BIG), BIG) == 0);
        __atomic_store_n(&resumed, round, __ATOMIC_SEQ_CST);
        usleep(100);
    }
    raise_flag(&stop);
    join(thread);
}

static void *on_small_stack(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
          pthread_attr_getstack(&attributes, &low, &size) == 0);
    char taken[(size_t)((char *)&size - (char *)low) - 3 * KiB];
    fill(taken, sizeof taken, 1);
    churn(5000);
    CHECK(munmap(map(BIG), BIG) == 0 && holds(taken, sizeof taken, 1));
    return unused;
}

static void small_stack(void)
{
    /* The loader needs stack too, as it binds a call. */
    churn(1);
    CHECK(munmap(fill(map(BIG), 1, 1), BIG) == 0 && holds(&stop, 1, 0) && holds("aa", 2, 'a'));
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, 256 * KiB) == 0 &&
          pthread_create(&thread, &attributes, on_small_stack, NULL) == 0);
    join(thread);
}

/* The child uses only its own thread's cache, while another arena may be locked for good. */
static void fork_without_handlers(void)
{
    pthread_t thread = start_thread(churn_until_stopped, NULL);
    for (int round = 0; round < 60; round++) {
        free(malloc(opaque(SMALL)));
        usleep(21000);
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        for (int count = 0; child == 0 && count < 20000; count++)
            free(malloc(opaque(SMALL)));
        if (child == 0)
            _exit(0);
        CHECK(reap(child) == 0);
    }
    raise_flag(&stop);
    join(thread);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    use(BIG);
    if (is(scene, "stop-the-world")) {
        stop_the_world();
    } else if (is(scene, "small-stack")) {
        small_stack();
    } else if (is(scene, "raw-fork")) {
        fork_without_handlers();
    } else {
        CHECK(is(scene, "float-flags") && feclearexcept(FE_ALL_EXCEPT) == 0);
        churn(5000);
        CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    }
    return 0;
}
