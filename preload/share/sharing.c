#include "share/sharing.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "os/log.h"
#include "share/exchange.h"
#include "share/resume.h"
#include "share/round.h"
#include "share/settle.h"
#include "share/status.h"
#include "share/stop.h"
#include "vm/views.h"

#define SMALLEST_BUFFER (32 * KIB)

/* Near a cgroup's limit, loading waits for a pass after each such step. */
#define STEP_UNDER_PRESSURE (16 * MIB)
#define LONGEST_WAIT NS_PER_SECOND

/* Each hole in a view adds two mappings, and a process may have some 65,000. */
#define SMALLEST_HOLE MIB

bool sharing_is_on;

/* ---- What the heap calls ---- */

static void await_pass(struct heap *heap)
{
    uint64_t asked = __atomic_add_fetch(&sharing.passes_asked, 1, __ATOMIC_ACQ_REL);
    uint64_t end = sys_now() + LONGEST_WAIT;
    int saved = errno;
    decay_thread_wake(&heap->decay);
    while (LOAD(sharing.passes_done) < asked && LOAD(heap->decay.is_alive) &&
           LOAD(sharing.is_loading) && sys_now() < end)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    errno = saved;
}

static void note_get(void *data, size_t size)
{
    struct heap *heap = sharing.heap;
    if (size < SMALLEST_BUFFER || !vm_holds(&heap->vm, data) || !heap_enter(heap))
        return;
    heap_lock(heap);
    bool is_full = false;
    bool waits = false;
    if (sharing.is_loading) {
        /* A cache would pass it on to another owner unseen. */
        uint64_t entry = size_cache_find(&heap->sizes, data);
        if (entry_is_private(entry))
            private_cache_let_go(heap, entry);
        size_cache_remove(&heap->sizes, data);
        is_full = !pieces_add(&sharing.pieces, data, size, heap->vm.region.page_size) &&
                  !sharing.has_said_full;
        sharing.has_said_full |= is_full;
        waits = LOAD(heap->pressure.is_tight) &&
                sharing.pieces.bytes >= sharing.awaited_at + STEP_UNDER_PRESSURE;
        sharing.awaited_at = waits ? sharing.pieces.bytes : sharing.awaited_at;
        heap->sharer.has_work = true;
        heap_thread.starts_decay |= !LOAD(heap->decay.is_alive);
    }
    heap_unlock(heap);
    deferred_run(&heap->vm.deferred);
    if (is_full)
        log_line("process %d leaves buffers unshared: it has more than %d", getpid(), MOST_PIECES);
    heap_leave(heap);
    if (waits)
        await_pass(heap);
}

static bool retire_buffer(const void *data, bool is_free)
{
    bool has_views = false;
    for (struct piece *piece = pieces_next_of(&sharing.pieces, data, NULL), *next; piece != NULL;
         piece = next) {
        next = pieces_next_of(&sharing.pieces, data, piece);
        has_views |= piece->may_have_view;
        if (piece->may_have_view && is_free)
            vm_end_view(&sharing.heap->vm, piece->data, piece->size);
        pieces_retire(&sharing.pieces, piece, is_free);
    }
    return has_views;
}

static bool note_resize(const void *data)
{
    return retire_buffer(data, false);
}

static void note_free(const void *data)
{
    retire_buffer(data, true);
}

/* What it has inherited is shared already. */
static void become_child(void)
{
    pieces_retire_all(&sharing.pieces);
    exchange_after_fork_in_child();
    sharing.heap->sharer.has_work = false;
    sharing.member.number = 0;
    sharing.member.socket = -1;
    sharing.passes_asked = sharing.passes_done = sharing.pass = sharing.cursor = 0;
    sharing.awaited_at = sharing.pieces.bytes;
}

/* ---- What the program's calls tell ---- */

static void digest_all(bool ends_loading)
{
    struct heap *heap = sharing.heap;
    if (!LOAD(sharing.is_loading))
        return;
    /* A signal handler that has interrupted tarn can only end the loading. */
    bool is_inside = heap_enter(heap);
    struct status status;
    bool may_read = is_inside && LOAD(sharing.pieces.count) != 0 &&
                    status_read(getpid(), sys_thread_id(), &status) &&
                    status.filters == sharing.filters;
    for (size_t index = 0; may_read && index < LOAD(sharing.pieces.end); index++) {
        struct piece piece = sharing_fetch(index);
        if (piece_is_active(&piece) && LOAD(sharing.is_loading))
            settle_look(index, &piece, true);
    }
    if (ends_loading) {
        STORE(heap->sharer.admits, false);
        __atomic_store_n(&sharing.is_loading, false, __ATOMIC_SEQ_CST);
    }
    if (is_inside)
        heap_leave(heap);
}

void sharing_expect_request(void)
{
    digest_all(false);
}

void sharing_note_request(void)
{
    if (LOAD(sharing.is_loading) && !sharing.heap->options->share_late)
        digest_all(true);
}

bool sharing_note_discard(void *data, size_t size)
{
    struct heap *heap = sharing.heap;
    if (!LOAD(sharing_is_on) || !vm_holds(&heap->vm, data) ||
        (uintptr_t)data % heap->vm.region.page_size != 0 || !heap_enter(heap))
        return false;
    bool is_zeroed = false;
    uintptr_t begin = (uintptr_t)data;
    size = align_up(min_size(size, SIZE_CEILING), heap->vm.region.page_size);
    heap_lock(heap);
    for (size_t index = 0; size != 0 && index < sharing.pieces.end; index++) {
        struct piece *piece = &sharing.pieces.all[index];
        if (piece->state == PIECE_UNUSED || !ranges_overlap(piece->data, piece->size, data, size))
            continue;
        uintptr_t from = max_size(begin, (uintptr_t)piece->data);
        uintptr_t to = min_size(begin + size, (uintptr_t)piece->data + piece->size);
        is_zeroed = piece->may_have_view && to - from == size &&
                    size < min_size(piece->size, SMALLEST_HOLE) &&
                    vm_may_view(&heap->vm, data, size);
        if (is_zeroed)
            memset(data, 0, size);
        else if (piece->may_have_view)
            vm_end_view(&heap->vm, (char *)from, to - from);
        pieces_retire(&sharing.pieces, piece, false);
    }
    heap_unlock(heap);
    deferred_run(&heap->vm.deferred);
    heap_leave(heap);
    return is_zeroed;
}

void sharing_forbid(const char *reason)
{
    STORE(sharing.forbidden, reason);
}

/* ---- Start ---- */

static const char *find_hindrance(const struct heap *heap)
{
    struct status status;
    if (!RESUME_IS_POSSIBLE)
        return "that is safe only on x86-64";
    if (heap->backend->router == NULL)
        return "--guard and --observe leave no buffers in the workspace";
    if (!sys_has_private_files())
        return "that needs Linux 5.9, and close_range";
    if (!status_read(getpid(), sys_thread_id(), &status))
        return "/proc is missing, or is another container's";
    sharing.filters = status.filters;
    if (status.filters != 0 && !stop_is_survivable())
        return "a system call filter (seccomp) kills whoever calls ptrace";
    bool has_joined = member_join(&sharing.member);
    member_hang_up(&sharing.member);
    if (has_joined)
        return NULL;
    return errno == EPERM ? "the store is another user's"
                          : "no store answers; start the command with tarn run --share";
}

void sharing_start(struct heap *heap, bool is_first)
{
    sharing.heap = heap;
    sharing.member = (struct member){.folder = heap->options->share_dir, .socket = -1};
    const char *hindrance = find_hindrance(heap);
    if (hindrance != NULL && is_first)
        log_line("shares no memory: %s", hindrance);
    if (hindrance != NULL)
        return;
    sharing.is_loading = true;
    heap->sharer = (struct sharer){.admits = true,
                                   .note_get = note_get,
                                   .note_resize = note_resize,
                                   .note_free = note_free,
                                   .become_child = become_child,
                                   .round = sharing_round,
                                   .after_round = sharing_speak};
    STORE(sharing_is_on, true);
}
