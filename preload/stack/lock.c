#include "stack/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void unwind_lock(void)
{
    pthread_mutex_lock(&lock);
}

void unwind_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool unwind_is_unlocked(void)
{
    return pthread_mutex_trylock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0;
}
