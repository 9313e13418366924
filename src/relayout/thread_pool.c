#include "relayout/thread_pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/meta.h"

struct thread_pool {
    pid_t process; /* constant, like the next two once the pool is made */
    size_t size;   /* of this record */
    size_t count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted;
    pthread_cond_t finished;
    thread_pool_task *task; /* NULL while idle */
    void *context;
    size_t unclaimed;
    size_t unfinished;
    bool ending;
    pthread_t threads[];
};

/* Holds the lock on entry and on return. */
static void take_parts(struct thread_pool *pool)
{
    while (pool->unclaimed != 0) {
        size_t part = --pool->unclaimed;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, part, pool->count + 1);
        pthread_mutex_lock(&pool->lock);
        if (--pool->unfinished == 0)
            pthread_cond_signal(&pool->finished);
    }
}

static void *serve(void *argument)
{
    struct thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (take_parts(pool); !pool->ending; take_parts(pool))
        pthread_cond_wait(&pool->posted, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct thread_pool *thread_pool_create(size_t count)
{
    size_t size = sizeof(struct thread_pool) + count * sizeof(pthread_t);
    struct thread_pool *pool = meta_alloc(size);
    if (pool == NULL)
        return NULL;
    pool->process = getpid();
    pool->size = size;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->count < count &&
           pthread_create(&pool->threads[pool->count], NULL, serve, pool) == 0)
        pool->count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pool->count == count)
        return pool;
    thread_pool_destroy(pool);
    return NULL;
}

void thread_pool_destroy(struct thread_pool *pool)
{
    if (pool == NULL)
        return;
    if (pool->process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->ending = true;
        pthread_cond_broadcast(&pool->posted);
        pthread_mutex_unlock(&pool->lock);
        for (size_t at = 0; at < pool->count; at++)
            pthread_join(pool->threads[at], NULL);
        pthread_cond_destroy(&pool->finished);
        pthread_cond_destroy(&pool->posted);
        pthread_mutex_destroy(&pool->lock);
    }
    meta_free(pool, pool->size);
}

static bool share(struct thread_pool *pool, thread_pool_task *task, void *context)
{
    pthread_mutex_lock(&pool->lock);
    bool idle = pool->task == NULL;
    if (idle) {
        pool->task = task;
        pool->context = context;
        pool->unclaimed = pool->unfinished = pool->count + 1;
        pthread_cond_broadcast(&pool->posted);
        take_parts(pool);

        /* The others use the caller's stack, so it must not be cancelled while it waits. */
        int cancellation;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        while (pool->unfinished != 0)
            pthread_cond_wait(&pool->finished, &pool->lock);
        pthread_setcancelstate(cancellation, NULL);
        pool->task = NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    return idle;
}

void thread_pool_run(struct thread_pool *pool, thread_pool_task *task, void *context)
{
    if (pool == NULL || pool->process != getpid() || !share(pool, task, context))
        task(context, 0, 1);
}
