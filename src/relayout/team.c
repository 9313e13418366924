#include "relayout/team.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/meta.h"

struct team {
    pid_t process; /* constant, like the next two once the team is made */
    size_t size;   /* of this record */
    size_t count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted;
    pthread_cond_t finished;
    team_task *task; /* NULL while idle */
    void *context;
    size_t unclaimed;
    size_t unfinished;
    bool ending;
    pthread_t threads[];
};

/* Holds the lock on entry and on return. */
static void take_parts(struct team *team)
{
    while (team->unclaimed != 0) {
        size_t part = --team->unclaimed;
        pthread_mutex_unlock(&team->lock);
        team->task(team->context, part, team->count + 1);
        pthread_mutex_lock(&team->lock);
        if (--team->unfinished == 0)
            pthread_cond_signal(&team->finished);
    }
}

static void *serve(void *argument)
{
    struct team *team = argument;
    pthread_mutex_lock(&team->lock);
    for (take_parts(team); !team->ending; take_parts(team))
        pthread_cond_wait(&team->posted, &team->lock);
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

struct team *team_create(size_t count)
{
    size_t size = sizeof(struct team) + count * sizeof(pthread_t);
    struct team *team = meta_alloc(size);
    if (team == NULL)
        return NULL;
    team->process = getpid();
    team->size = size;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->posted, NULL);
    pthread_cond_init(&team->finished, NULL);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (team->count < count &&
           pthread_create(&team->threads[team->count], NULL, serve, team) == 0)
        team->count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (team->count == count)
        return team;
    team_destroy(team);
    return NULL;
}

void team_destroy(struct team *team)
{
    if (team == NULL)
        return;
    if (team->process == getpid()) {
        pthread_mutex_lock(&team->lock);
        team->ending = true;
        pthread_cond_broadcast(&team->posted);
        pthread_mutex_unlock(&team->lock);
        for (size_t at = 0; at < team->count; at++)
            pthread_join(team->threads[at], NULL);
        pthread_cond_destroy(&team->finished);
        pthread_cond_destroy(&team->posted);
        pthread_mutex_destroy(&team->lock);
    }
    meta_free(team, team->size);
}

static bool share(struct team *team, team_task *task, void *context)
{
    pthread_mutex_lock(&team->lock);
    bool idle = team->task == NULL;
    if (idle) {
        team->task = task;
        team->context = context;
        team->unclaimed = team->unfinished = team->count + 1;
        pthread_cond_broadcast(&team->posted);
        take_parts(team);

        /* The others use the caller's stack, so it must not be cancelled while it waits. */
        int cancellation;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        while (team->unfinished != 0)
            pthread_cond_wait(&team->finished, &team->lock);
        pthread_setcancelstate(cancellation, NULL);
        team->task = NULL;
    }
    pthread_mutex_unlock(&team->lock);
    return idle;
}

void team_run(struct team *team, team_task *task, void *context)
{
    if (team == NULL || team->process != getpid() || !share(team, task, context))
        task(context, 0, 1);
}
