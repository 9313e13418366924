/* Signals that the program blocks stay pending for it, though it blocked none when it freed. */
#include "victim.h"

int main(void)
{
    leave_idle_memory();
    CHECK(read_field("/proc/self/status", "SigBlk:", 16) == 0);
    CHECK(!under_tarn() || thread_count() == 2);

    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGCHLD, SIGPROF, SIGRTMIN, SIGRTMAX};
    for (size_t i = 0; i < COUNT(signals); i++) {
        CHECK(kill(getpid(), signals[i]) == 0);
        usleep(2000);
        CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == signals[i]);
    }
    /* glibc waits here until every thread has answered a signal of its own. */
    CHECK(setgid(getgid()) == 0);
}
