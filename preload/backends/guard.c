#include "backends/guard.h"

#include <signal.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "os/log.h"
#include "os/sys.h"
#include "stack/print.h"
#include "stack/unwind.h"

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
    char *data;
    size_t size;
    char *mapping;
    char *guard_page; /* the mapping's last */
    bool freed;
    struct history allocation;
    struct history release;
    struct guarded *next_freed;
    UT_hash_handle hh; /* by data */
};

static struct guarded *buffers;
static struct sigaction previous_action;

static struct {
    struct guarded *oldest;
    struct guarded *newest;
    size_t count;
    size_t size;
} quarantine;

static size_t mapping_size(const struct guarded *buffer)
{
    return (size_t)(buffer->guard_page - buffer->mapping) + sys_page_size();
}

static void keep_history(struct history *history, const struct stack *stack)
{
    history->count = stack != NULL ? min_size(stack->count, KEPT_FRAMES) : 0;
    for (size_t index = 0; index < history->count; index++)
        history->frames[index] = stack->frames[index];
}

static void tell_history(const struct guarded *buffer)
{
    stack_print("allocated at", buffer->allocation.frames, buffer->allocation.count);
    if (buffer->freed)
        stack_print("freed at", buffer->release.frames, buffer->release.count);
}

/* Runs without the lock, which the faulting thread could not wait for. */
static bool explain_fault(const char *address, const ucontext_t *context)
{
    const struct guarded *buffer = buffers;
    while (buffer != NULL && (size_t)(address - buffer->mapping) >= mapping_size(buffer))
        buffer = buffer->hh.next;
    if (buffer == NULL || (!buffer->freed && address < buffer->guard_page))
        return false;

    log_line("%s: access at byte %ld of a buffer of %zu bytes at %p",
             buffer->freed ? "use after free" : "overrun", address - buffer->data, buffer->size,
             (void *)buffer->data);
    static struct stack stack;
    if (unwind_is_unlocked()) {
        unwind_capture(&stack, context);
        stack_print("accessed at", stack.frames, min_size(stack.count, KEPT_FRAMES));
    }
    tell_history(buffer);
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

void guard_init(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &previous_action);
}

static void discard(struct guarded *buffer)
{
    HASH_DEL(buffers, buffer);
    sys_unmap(buffer->mapping, mapping_size(buffer));
    meta_free(buffer, sizeof *buffer);
}

static void shrink_quarantine(size_t count, size_t size)
{
    while (quarantine.count > count || (quarantine.count > 1 && quarantine.size > size)) {
        struct guarded *oldest = quarantine.oldest;
        quarantine.oldest = oldest->next_freed;
        quarantine.count--;
        quarantine.size -= oldest->size;
        discard(oldest);
    }
}

static bool map_buffer(struct guarded *buffer, size_t size, size_t alignment)
{
    size_t page = sys_page_size();
    size_t padded = align_up(size, min_size(alignment, page));
    size_t total = align_up(padded, page) + excess(alignment, page) + page;
    char *mapping = sys_map(total);
    if (mapping == NULL)
        return false;
    char *data = (char *)align_up((uintptr_t)mapping + align_up(padded, page) - padded, alignment);
    *buffer = (struct guarded){
        .data = data, .size = size, .mapping = mapping, .guard_page = data + padded};
    if (total > mapping_size(buffer))
        sys_unmap(mapping + mapping_size(buffer), total - mapping_size(buffer));
    memset(data + size, PADDING_BYTE, padded - size);
    if (sys_protect(buffer->guard_page, page, PROT_NONE)) {
        HASH_ADD_PTR(buffers, data, buffer);
        if (HASH_ADDED(buffer))
            return true;
    }
    sys_unmap(mapping, mapping_size(buffer));
    return false;
}

void *guard_get(size_t size, size_t alignment, const struct stack *stack)
{
    static bool warned;
    if (HASH_COUNT(buffers) - quarantine.count >= MOST_LIVE) {
        if (!warned)
            log_line("more than %d live buffers; further ones are not guarded", MOST_LIVE);
        warned = true;
        return NULL;
    }
    struct guarded *buffer = meta_alloc(sizeof *buffer);
    if (buffer == NULL || !map_buffer(buffer, size, max_size(alignment, SMALLEST_ALIGNMENT))) {
        /* The next allocator is asked now, and may need the addresses. */
        shrink_quarantine(0, 0);
        meta_free(buffer, sizeof *buffer);
        return NULL;
    }
    keep_history(&buffer->allocation, stack);
    return buffer->data;
}

bool guard_free(void *data, const struct stack *stack)
{
    struct guarded *buffer;
    HASH_FIND_PTR(buffers, &data, buffer);
    if (buffer == NULL)
        return true;
    buffer->freed = true;
    keep_history(&buffer->release, stack);
    const char *padding = buffer->data + buffer->size;
    bool readable = sys_readable(align_down((uintptr_t)padding, sizeof(uintptr_t)));
    for (; readable && padding < buffer->guard_page; padding++) {
        if ((unsigned char)*padding == PADDING_BYTE)
            continue;
        log_line("overrun: write at byte %ld of a buffer of %zu bytes at %p, found as it was freed",
                 padding - buffer->data, buffer->size, data);
        tell_history(buffer);
        return false;
    }

    sys_mmap(buffer->mapping, mapping_size(buffer), PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    *(quarantine.count == 0 ? &quarantine.oldest : &quarantine.newest->next_freed) = buffer;
    quarantine.newest = buffer;
    quarantine.count++;
    quarantine.size += buffer->size;
    shrink_quarantine(QUARANTINE_COUNT, QUARANTINE_SIZE);
    return true;
}

bool guard_explain_freed(const void *data)
{
    const struct guarded *buffer;
    HASH_FIND_PTR(buffers, &data, buffer);
    if (buffer == NULL || !buffer->freed)
        return false;
    log_line("the buffer of %zu bytes at %p is no longer live", buffer->size, data);
    tell_history(buffer);
    return true;
}
