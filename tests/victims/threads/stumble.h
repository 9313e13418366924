/* Makes the other threads pause at random points, also under a lock, so that they collide even on
 * one core. */
#pragma once

#include "victim.h"

static inline void pause_briefly(int number)
{
    int saved = errno;
    (void)number;
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    errno = saved;
}

/* Call it once they are started. */
static inline void make_others_stumble(void)
{
    sigset_t alarm;
    CHECK(sigemptyset(&alarm) == 0 && sigaddset(&alarm, SIGALRM) == 0);
    CHECK(pthread_sigmask(SIG_BLOCK, &alarm, NULL) == 0);
    on_timer(pause_briefly, 150);
}
