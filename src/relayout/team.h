/* Threads that sleep until a caller has work to share, and then take its parts alongside it.
 * The caller never waits for a thread to wake: only for parts that one has begun. */
#pragma once

#include <stddef.h>

struct team;

typedef void team_task(void *context, size_t part, size_t parts);

/* Starts `count` threads with every signal blocked: all of them, or none and returns NULL. */
struct team *team_create(size_t count);

/* NULL is ignored. */
void team_destroy(struct team *team);

/* Returns when every part is done. If the team is NULL, busy, or left behind by a fork, the caller
 * does the task as one part. */
void team_run(struct team *team, team_task *task, void *context);
