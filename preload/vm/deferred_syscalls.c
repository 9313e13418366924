#include "vm/deferred_syscalls.h"

THREAD_LOCAL uint64_t deferred_due;
static THREAD_LOCAL uint64_t awaited; /* as many of those as cannot be left to others */

void deferred_run_due(struct deferred_queue *queue)
{
    if (awaited != 0) {
        lock_take(&queue->lock);
    } else if (!lock_try(&queue->lock)) {
        deferred_due = 0;
        return;
    }
    while (queue->done < deferred_due) {
        const struct deferred_call *call = &queue->calls[queue->done % DEFERRED_QUEUE_LENGTH];
        call->run(call->vm, call);
        STORE(queue->done, queue->done + 1);
    }
    lock_drop(&queue->lock);
    deferred_due = awaited = 0;
}

void deferred_run_all(struct deferred_queue *queue)
{
    deferred_due = awaited = queue->added;
    deferred_run(queue);
}

void deferred_add_optional(struct deferred_queue *queue, struct deferred_call call)
{
    if (queue->added - LOAD(queue->done) == DEFERRED_QUEUE_LENGTH)
        deferred_run_all(queue);
    queue->calls[queue->added % DEFERRED_QUEUE_LENGTH] = call;
    deferred_due = ++queue->added;
}

void deferred_add(struct deferred_queue *queue, struct deferred_call call)
{
    deferred_add_optional(queue, call);
    awaited = deferred_due;
}

void deferred_await(const struct deferred_queue *queue, const void *data, size_t size)
{
    uint64_t first = max_size(LOAD(queue->done), awaited);
    for (uint64_t end = queue->added; end > first; end--) {
        const struct deferred_call *call = &queue->calls[(end - 1) % DEFERRED_QUEUE_LENGTH];
        if (ranges_overlap(call->data, call->size, data, size) ||
            ranges_overlap(call->from, call->size, data, size)) {
            awaited = end;
            deferred_due = max_size(deferred_due, end);
            return;
        }
    }
}
