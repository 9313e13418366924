/* --guard: each buffer has a mapping of its own that ends at an inaccessible page, and stays
 * inaccessible for a while once freed. A fault there is reported with where the buffer was
 * allocated and freed, and then takes its normal course. */
#include <signal.h>

#include "backends/unrouted.h"
#include "os/log.h"
#include "stack/print.h"
#include "stack/unwind.h"
#include "vm/guard_pages.h"

#define KEPT_FRAMES 16
#define SMALLEST_ALIGNMENT 16
#define PADDING_BYTE 0xa5

/* Each guarded buffer takes two of the 65,530 mappings that a process may have. */
#define MOST_LIVE 20000
#define QUARANTINE_COUNT 1024
#define QUARANTINE_SIZE (4 * GIB) /* of addresses: the pages are dropped */

struct history {
    size_t count;
    uint64_t frames[KEPT_FRAMES];
};

struct guarded {
    struct unrouted_buffer listed; /* first, so that either pointer is the other */
    size_t size;
    struct guard_pages pages;
    struct history allocation;
    struct history release;
    struct guarded *next_freed;
};

/* There is one, as there is one handler for SIGSEGV. */
static struct unrouted guard;
static struct sigaction previous_action;

static struct {
    struct guarded *oldest;
    struct guarded *newest;
    size_t count;
    size_t size;
} quarantine;

static bool is_freed(const struct guarded *buffer)
{
    return buffer->listed.size == 0;
}

static void keep_history(struct history *history, const struct stack *stack)
{
    history->count = stack != NULL ? min_size(stack->count, KEPT_FRAMES) : 0;
    for (size_t index = 0; index < history->count; index++)
        history->frames[index] = stack->frames[index];
}

static void print_history(const struct guarded *buffer)
{
    stack_print("allocated at", buffer->allocation.frames, buffer->allocation.count);
    if (is_freed(buffer))
        stack_print("freed at", buffer->release.frames, buffer->release.count);
}

/* Runs without the lock, which the faulting thread could not wait for. */
static bool explain_fault(const char *address, const ucontext_t *context)
{
    const struct guarded *buffer = (struct guarded *)guard.buffers;
    while (buffer != NULL && (size_t)(address - buffer->pages.mapping) >= buffer->pages.size)
        buffer = buffer->listed.hh.next;
    if (buffer == NULL || (!is_freed(buffer) && address < buffer->pages.guard))
        return false;

    log_line("%s: access at byte %ld of a buffer of %zu bytes at %p",
             is_freed(buffer) ? "use after free" : "overrun", address - buffer->listed.data,
             buffer->size, (void *)buffer->listed.data);
    static struct stack stack;
    if (lock_is_free(&store.lock)) {
        unwind_capture(&stack, context);
        stack_print("accessed at", stack.frames, min_size(stack.count, KEPT_FRAMES));
    }
    print_history(buffer);
    return true;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    static bool reporting;
    bool is_fault = info->si_code > 0;
    if (is_fault && !__atomic_exchange_n(&reporting, true, __ATOMIC_ACQUIRE))
        STORE(reporting, explain_fault(info->si_addr, context));

    if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
        previous_action.sa_sigaction(number, info, context);
    } else if (previous_action.sa_handler != SIG_DFL && previous_action.sa_handler != SIG_IGN) {
        previous_action.sa_handler(number);
    } else {
        /* A fault comes again on return, now with its usual outcome. */
        sigaction(number, &previous_action, NULL);
        if (!is_fault)
            raise(number);
    }
}

static void shrink_quarantine(size_t count, size_t size)
{
    while (quarantine.count > count || (quarantine.count > 1 && quarantine.size > size)) {
        struct guarded *oldest = quarantine.oldest;
        quarantine.oldest = oldest->next_freed;
        quarantine.count--;
        quarantine.size -= oldest->size;
        HASH_DEL(guard.buffers, &oldest->listed);
        sys_unmap(oldest->pages.mapping, oldest->pages.size);
        meta_free(oldest, sizeof *oldest);
    }
}

static bool get(struct backend *backend, const struct request *request, struct lease *lease)
{
    static bool warned;
    if (HASH_COUNT(guard.buffers) - quarantine.count >= MOST_LIVE) {
        if (!warned)
            log_line("more than %d live buffers; further ones are not guarded", MOST_LIVE);
        warned = true;
        return false;
    }
    size_t size = request->type.size;
    size_t alignment = max_size(request->alignment, SMALLEST_ALIGNMENT);
    struct guarded *buffer = meta_alloc(sizeof *buffer);
    char *data = buffer != NULL ? guard_pages_map(&buffer->pages, size, alignment) : NULL;
    if (data != NULL) {
        memset(data + size, PADDING_BYTE, (size_t)(buffer->pages.guard - data) - size);
        buffer->listed =
            (struct unrouted_buffer){.data = data, size, align_up(size, sys_page_size())};
        buffer->size = size;
        keep_history(&buffer->allocation, request->stack);
        if (unrouted_add(backend, &buffer->listed, lease))
            return true;
        sys_unmap(buffer->pages.mapping, buffer->pages.size);
    }
    /* The next allocator is asked now, and may need the addresses. */
    shrink_quarantine(0, 0);
    meta_free(buffer, sizeof *buffer);
    return false;
}

static enum reclaim_result reclaim(struct backend *backend, void *data, const struct stack *stack)
{
    struct guarded *buffer = (struct guarded *)unrouted_find(backend, data);
    if (buffer == NULL || is_freed(buffer))
        return RECLAIM_UNKNOWN;
    unrouted_end(backend, &buffer->listed);
    keep_history(&buffer->release, stack);
    const char *padding = (char *)data + buffer->size;
    bool readable = sys_readable(align_down((uintptr_t)padding, sizeof(uintptr_t)));
    for (; readable && padding < buffer->pages.guard; padding++) {
        if ((unsigned char)*padding == PADDING_BYTE)
            continue;
        log_line("overrun: write at byte %ld of a buffer of %zu bytes at %p, found as it was freed",
                 padding - (char *)data, buffer->size, data);
        print_history(buffer);
        return RECLAIM_CORRUPT;
    }

    guard_pages_revoke(&buffer->pages);
    *(quarantine.count == 0 ? &quarantine.oldest : &quarantine.newest->next_freed) = buffer;
    quarantine.newest = buffer;
    quarantine.count++;
    quarantine.size += buffer->size;
    shrink_quarantine(QUARANTINE_COUNT, QUARANTINE_SIZE);
    return RECLAIM_DONE;
}

static bool was_freed(const struct backend *backend, const void *data)
{
    const struct guarded *buffer = (struct guarded *)unrouted_find(backend, data);
    if (buffer == NULL)
        return false;
    log_line("the buffer of %zu bytes at %p is no longer live", buffer->size, data);
    print_history(buffer);
    return true;
}

struct backend *guard_create(void)
{
    static const struct backend_calls calls = {
        UNROUTED_CALLS,       .recording_flags = RECORDING_GUARDED,
        .finds_misuse = true, .get = get,
        .reclaim = reclaim,   .was_freed = was_freed};
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &previous_action);
    guard.backend = (struct backend){.calls = &calls, .counters = &guard.counters};
    return &guard.backend;
}
