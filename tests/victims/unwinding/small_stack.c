/* The first big buffer of the process, and all that follows from it, on a small stack of the kind
 * named. Overrunning it hits a guard page. */
#include "victim.h"
#include <ucontext.h>

static NOINLINE void on_small_stack(void)
{
    for (unsigned site = 0; site < 20; site++)
        use_site(site);
    leave_idle_memory();
    malloc_trim(0);
}

static void *thread_work(void *unused)
{
    on_small_stack();
    return unused;
}

static void signal_work(int number)
{
    (void)number;
    on_small_stack();
}

static stack_t guarded_stack(size_t size)
{
    char *pages = map(size + 2 * BIG);
    CHECK(mprotect(pages, BIG, PROT_NONE) == 0 &&
          mprotect(pages + BIG + size, BIG, PROT_NONE) == 0);
    return (stack_t){.ss_sp = pages + BIG, .ss_size = size};
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    size_t size = strtoul(argv[2], NULL, 10) * KiB;
    if (is(argv[1], "thread")) {
        pthread_attr_t attributes;
        pthread_t thread;
        size_t least = (size_t)PTHREAD_STACK_MIN;
        pthread_attr_init(&attributes);
        CHECK(pthread_attr_setstacksize(&attributes, size > least ? size : least) == 0);
        CHECK(pthread_create(&thread, &attributes, thread_work, NULL) == 0);
        join(thread);
    } else if (is(argv[1], "signal")) {
        stack_t stack = guarded_stack(size);
        struct sigaction action = {.sa_handler = signal_work, .sa_flags = SA_ONSTACK};
        CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
        CHECK(raise(SIGUSR1) == 0);
    } else {
        /* The second coroutine finds the first one's stack gone. */
        for (volatile int round = 0; round < 2; round++) {
            static ucontext_t caller, coroutine;
            CHECK(getcontext(&coroutine) == 0);
            coroutine.uc_stack = guarded_stack(size);
            coroutine.uc_link = &caller;
            makecontext(&coroutine, on_small_stack, 0);
            CHECK(swapcontext(&caller, &coroutine) == 0);
            CHECK(mprotect(coroutine.uc_stack.ss_sp, size, PROT_NONE) == 0);
        }
    }
}
