#include "vm/deferred_syscalls.h"

#define QUEUE_LENGTH 1024

struct lock chores_lock;
THREAD_LOCAL uint64_t chores_due;

static struct chore {
    chore_function *function; /* or else the next */
    move_function *move;
    void *data;
    void *from; /* the same, unless it is a move */
    size_t size;
} queue[QUEUE_LENGTH];

static uint64_t added; /* guarded by the heap's lock */
static uint64_t done;  /* written under chores_lock */

void chores_do_due(void)
{
    lock_take(&chores_lock);
    while (done < chores_due) {
        const struct chore *chore = &queue[done % QUEUE_LENGTH];
        if (chore->function != NULL)
            chore->function(chore->data, chore->size);
        else
            chore->move(chore->data, chore->from, chore->size);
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

static void add(struct chore chore)
{
    if (added - LOAD(done) == QUEUE_LENGTH)
        chores_finish_all();
    queue[added % QUEUE_LENGTH] = chore;
    chores_due = ++added;
}

void chores_add(chore_function *function, void *data, size_t size)
{
    add((struct chore){.function = function, .data = data, .from = data, .size = size});
}

void chores_add_move(move_function *function, void *to, void *from, size_t size)
{
    add((struct chore){.move = function, .data = to, .from = from, .size = size});
}

static bool overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

void chores_await(const void *data, size_t size)
{
    uint64_t first = max_size(LOAD(done), chores_due);
    for (uint64_t end = added; end > first; end--) {
        const struct chore *chore = &queue[(end - 1) % QUEUE_LENGTH];
        if (overlap(chore->data, chore->size, data, size) ||
            overlap(chore->from, chore->size, data, size)) {
            chores_due = end;
            return;
        }
    }
}
