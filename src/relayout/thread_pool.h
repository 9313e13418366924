/* Threads that sleep until a caller has work to share, and then take its parts alongside it.
 * The caller never waits for a thread to wake: only for parts that one has begun. */
#pragma once

#include <stddef.h>

struct thread_pool;

typedef void thread_pool_task(void *context, size_t part, size_t parts);

/* Starts `count` threads with every signal blocked: all of them, or none and returns NULL. */
struct thread_pool *thread_pool_create(size_t count);

/* NULL is ignored. */
void thread_pool_destroy(struct thread_pool *pool);

/* Returns when every part is done. If the pool is NULL, busy, or left behind by a fork, the caller
 * does the task as one part. */
void thread_pool_run(struct thread_pool *pool, thread_pool_task *task, void *context);
