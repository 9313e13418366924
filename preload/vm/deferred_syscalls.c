#include "vm/deferred_syscalls.h"

THREAD_LOCAL uint64_t deferred_due;

void deferred_run_due(struct deferred_queue *queue)
{
    lock_take(&queue->lock);
    while (queue->done < deferred_due) {
        const struct deferred_call *call = &queue->calls[queue->done % DEFERRED_QUEUE_LENGTH];
        call->run(call->vm, call);
        STORE(queue->done, queue->done + 1);
    }
    lock_drop(&queue->lock);
    deferred_due = 0;
}

void deferred_run_all(struct deferred_queue *queue)
{
    deferred_due = queue->added;
    deferred_run(queue);
}

void deferred_add(struct deferred_queue *queue, struct deferred_call call)
{
    if (queue->added - LOAD(queue->done) == DEFERRED_QUEUE_LENGTH)
        deferred_run_all(queue);
    queue->calls[queue->added % DEFERRED_QUEUE_LENGTH] = call;
    deferred_due = ++queue->added;
}

void deferred_await(const struct deferred_queue *queue, const void *data, size_t size)
{
    uint64_t first = max_size(LOAD(queue->done), deferred_due);
    for (uint64_t end = queue->added; end > first; end--) {
        const struct deferred_call *call = &queue->calls[(end - 1) % DEFERRED_QUEUE_LENGTH];
        if (ranges_overlap(call->data, call->size, data, size) ||
            ranges_overlap(call->from, call->size, data, size)) {
            deferred_due = end;
            return;
        }
    }
}
