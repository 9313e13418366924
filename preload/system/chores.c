#include "system/chores.h"

#define QUEUE_LENGTH 1024

struct lock chores_lock;
THREAD_LOCAL uint64_t chores_due;

static struct chore {
    chore_function *function;
    void *data;
    size_t size;
} queue[QUEUE_LENGTH];

static uint64_t added; /* guarded by the heap's lock */
static uint64_t done;  /* written under chores_lock */

void chores_do_due(void)
{
    lock_take(&chores_lock);
    while (done < chores_due) {
        const struct chore *chore = &queue[done % QUEUE_LENGTH];
        chore->function(chore->data, chore->size);
        STORE(done, done + 1);
    }
    lock_drop(&chores_lock);
    chores_due = 0;
}

void chores_finish_all(void)
{
    chores_due = added;
    chores_do();
}

void chores_add(chore_function *function, void *data, size_t size)
{
    if (added - LOAD(done) == QUEUE_LENGTH)
        chores_finish_all();
    queue[added % QUEUE_LENGTH] = (struct chore){function, data, size};
    chores_due = ++added;
}

void chores_await(const void *data, size_t size)
{
    uint64_t first = max_size(LOAD(done), chores_due);
    for (uint64_t end = added; end > first; end--) {
        const struct chore *chore = &queue[(end - 1) % QUEUE_LENGTH];
        if ((uintptr_t)chore->data < (uintptr_t)data + size &&
            (uintptr_t)data < (uintptr_t)chore->data + chore->size) {
            chores_due = end;
            return;
        }
    }
}
