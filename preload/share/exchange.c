#include "share/exchange.h"

#include <string.h>
#include <sys/mman.h>

#include "share/obstacles.h"
#include "share/stop.h"
#include "vm/views.h"

#define MOST_TRADES 64
#define MOST_BYTES (12 * MIB)

/* Where threads wait longer than this for a processor, so do requests. */
#define PATIENCE (10 * NS_PER_MS)
#define MOST_PATIENCE_DOUBLINGS 3

const char EXCHANGE_WAS_LATE[] = "its threads do not stop in time";

struct trade {
    size_t index;
    uint64_t version;
    int file;
    char *copy; /* mapped for the comparison */
    enum {
        TRADE_VOID, /* the piece has changed hands */
        TRADE_OPEN,
        TRADE_BEGUN,
        TRADE_DIFFERENT,
        TRADE_DONE
    } outcome;
};

static struct {
    size_t count;
    size_t bytes;
    struct trade trades[MOST_TRADES];
    struct candidate candidates[MOST_TRADES];
    pid_t process, thread;
    const char *obstacle;
} batch;

bool exchange_add(size_t index, const struct piece *piece, int file)
{
    char *copy = sys_mmap(NULL, piece->size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (copy == NULL) {
        sys_close(file);
        return false;
    }
    batch.trades[batch.count] = (struct trade){index, piece->version, file, copy, TRADE_VOID};
    batch.candidates[batch.count++] = (struct candidate){piece->data, piece->size, 0};
    batch.bytes += piece->size;
    return batch.count < MOST_TRADES && batch.bytes + PIECE_SIZE <= MOST_BYTES;
}

/* In the tracer. */
static void trade_all(void *vm)
{
    batch.obstacle = LOAD(sharing.forbidden);
    if (batch.obstacle == NULL)
        batch.obstacle = obstacles_find(batch.process, batch.thread, batch.candidates, batch.count);
    for (size_t index = 0; index < batch.count && batch.obstacle == NULL; index++) {
        struct trade *trade = &batch.trades[index];
        const struct candidate *pages = &batch.candidates[index];
        if (trade->outcome != TRADE_OPEN)
            continue;
        if (pages->plain != pages->size || memcmp(pages->data, trade->copy, pages->size) != 0) {
            trade->outcome = TRADE_DIFFERENT;
            continue;
        }
        STORE(trade->outcome, TRADE_BEGUN);
        if (vm_map_view(vm, pages->data, pages->size, trade->file, trade->copy))
            STORE(trade->outcome, TRADE_DONE);
    }
}

static bool open_trades(struct vm *vm)
{
    bool has_any = false;
    for (struct trade *trade = batch.trades; trade < batch.trades + batch.count; trade++) {
        const struct piece *piece = &sharing.pieces.all[trade->index];
        if (piece->version != trade->version || !vm_may_view(vm, piece->data, piece->size))
            continue;
        vm_prepare_view(vm, piece->data, piece->size);
        trade->outcome = TRADE_OPEN;
        has_any = true;
    }
    return has_any;
}

/* A tracer that was killed may have mapped a view that it could not tell of. */
static void close_trades(void)
{
    for (struct trade *trade = batch.trades; trade < batch.trades + batch.count; trade++) {
        struct piece *piece = &sharing.pieces.all[trade->index];
        if (trade->outcome == TRADE_VOID || trade->outcome == TRADE_OPEN)
            continue;
        piece->version = ++sharing.pieces.versions;
        piece->may_have_view |= trade->outcome != TRADE_DIFFERENT;
        piece->state = trade->outcome == TRADE_DONE ? PIECE_SHARED : PIECE_NEW;
    }
}

static const char *reason_of(enum stop_result result)
{
    switch (result) {
    case STOP_DONE:
        return batch.obstacle;
    case STOP_LATE:
        return EXCHANGE_WAS_LATE;
    case STOP_REFUSED:
        return "it may not trace its own threads (see ptrace in docs/workers.md)";
    case STOP_FAILED:
        break;
    }
    return "the process that stops its threads could not start, or was killed";
}

const char *exchange_run(void)
{
    if (batch.count == 0)
        return NULL;
    struct heap *heap = sharing.heap;
    batch.process = getpid();
    batch.thread = sys_thread_id();
    uint64_t patience = PATIENCE << min_size(sharing.setbacks / 2, MOST_PATIENCE_DOUBLINGS);
    heap_lock(heap);
    const char *reason = NULL;
    if (open_trades(&heap->vm))
        reason =
            reason_of(stop_threads(LOAD(heap->decay.thread_id), patience, trade_all, &heap->vm));
    close_trades();
    heap_unlock(heap);
    stop_finish();

    for (size_t index = 0; index < batch.count; index++) {
        const struct trade *trade = &batch.trades[index];
        const struct candidate *pages = &batch.candidates[index];
        if (trade->outcome == TRADE_DONE)
            vm_populate_view(&heap->vm, pages->data, pages->size);
        sys_unmap(trade->copy, pages->size);
        sys_close(trade->file);
    }
    batch.count = batch.bytes = 0;
    return reason;
}

void exchange_after_fork_in_child(void)
{
    batch.count = batch.bytes = 0;
}
