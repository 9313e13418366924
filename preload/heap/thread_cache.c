#include "heap/thread_cache.h"

#include "heap/decay.h"
#include "heap/size_cache.h"
#include "heap/state.h"
#include "process/settings.h"
#include "stats/live_page.h"
#include "stats/stats_file.h"

#define SHELF_LENGTH 8
#define OWN_SHELVES 256 /* more threads than this share */
#define COLLISIONS_FOR_A_SHELF 16

/* Processors fetch cache lines in pairs. */
struct shelf {
    _Alignas(128) struct lock lock; /* the common shelf uses the heap's instead */
    uint32_t count;
    uint64_t term; /* closing starts a new one */
    uint64_t hits;
    uint64_t hit_bytes;
    uint64_t tickets[SHELF_LENGTH]; /* the warmest last */
};

static struct shelf common;
static struct shelf own_shelves[OWN_SHELVES];

/* Guarded by the heap's lock. */
static size_t opened; /* since the last closing */
static size_t most_opened;
static size_t common_allowance;

static bool is_on;
static size_t page_size;

static THREAD_LOCAL struct {
    struct shelf *shelf; /* or NULL */
    uint64_t term;
} own;

void shelves_init(void)
{
    const struct options *options = &settings.options;
    page_size = sys_page_size();
    is_on = options->record == NULL && !options->observe && !options->guard &&
            settings.plan == NULL && options->decay != 0;
}

/* Reads without the shelf's lock, so the result is only a guess. */
static inline bool find(const struct shelf *shelf, size_t size, uint32_t *index)
{
    for (*index = LOAD(shelf->count); (*index)-- != 0;) {
        if ((uint32_t)LOAD(shelf->tickets[*index]) == size)
            return true;
    }
    return false;
}

static inline void *take(struct shelf *shelf, size_t size, uint32_t index)
{
    uint64_t ticket = shelf->tickets[index];
    if (index >= shelf->count || ticket_size(ticket) != size)
        return NULL;
    uint32_t count = shelf->count - 1;
    for (; index < count; index++)
        STORE(shelf->tickets[index], shelf->tickets[index + 1]);
    STORE(shelf->count, count);
    shelf->hits++;
    shelf->hit_bytes += size;
    char *data = ticket_data(ticket);
    STORE(*tickets_slot(data), ticket);
    return data;
}

static inline void put(struct shelf *shelf, uint64_t ticket)
{
    STORE(shelf->tickets[shelf->count], ticket);
    STORE(shelf->count, shelf->count + 1);
}

static inline void mark_inside(bool inside)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    heap_self.inside = inside;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline bool enter(void)
{
    if (heap_self.inside || !*heap_is_same_process)
        return false;
    mark_inside(true);
    return true;
}

/* Returns false rather than wait, or if the shelf was closed. */
static inline bool lock_own(struct shelf *shelf)
{
    if (!lock_try(&shelf->lock))
        return false;
    if (shelf->term == own.term)
        return true;
    lock_drop(&shelf->lock);
    own.shelf = NULL;
    return false;
}

NOINLINE void *get_own(struct shelf *shelf, size_t size)
{
    uint32_t index;
    if (!find(shelf, size, &index) || !enter())
        return NULL;
    void *data = NULL;
    if (lock_own(shelf)) {
        data = take(shelf, size, index);
        lock_drop(&shelf->lock);
    }
    mark_inside(false);
    return data;
}

NOINLINE bool put_own(struct shelf *shelf, uint64_t *slot, uint64_t ticket)
{
    bool shelved = false;
    if (lock_own(shelf)) {
        shelved =
            shelf->count < SHELF_LENGTH && tickets_replace(slot, ticket, ticket | TICKET_SHELVED);
        if (shelved)
            put(shelf, ticket);
        lock_drop(&shelf->lock);
    }
    mark_inside(false);
    return shelved;
}

/* With `has_stats` false, these two call nothing but to wake a waiter. */
INLINED void *get_common(size_t size, uint32_t index, bool has_stats)
{
    void *data = NULL;
    if (has_stats)
        stats_check();
    if (heap_try_lock()) {
        data = take(&common, size, index);
        if (data != NULL) {
            common_allowance += align_up(size, page_size);
            struct live_page *page = live_begin();
            counters_add_get(&page->counters, ROUTE_POOL_HIT, size);
            live_end(page);
        }
        if (has_stats)
            stats_publish(&live_page->counters);
        heap_drop_lock();
    }
    mark_inside(false);
    return data;
}

INLINED bool put_common(uint64_t *slot, uint64_t ticket, bool has_stats)
{
    bool shelved = false;
    if (has_stats)
        stats_check();
    if (heap_try_lock()) {
        size_t span = align_up(ticket_size(ticket), page_size);
        shelved = span <= common_allowance && common.count < SHELF_LENGTH && LOAD(*slot) == ticket;
        if (shelved) {
            STORE(*slot, ticket | TICKET_SHELVED);
            put(&common, ticket);
            common_allowance -= span;
            struct live_page *page = live_begin();
            counters_add_reclaim(&page->counters, ticket_size(ticket));
            live_end(page);
        }
        if (has_stats)
            stats_publish(&live_page->counters);
        heap_drop_lock();
    }
    mark_inside(false);
    return shelved;
}

NOINLINE void *get_with_stats(size_t size, uint32_t index)
{
    return get_common(size, index, true);
}

NOINLINE bool put_with_stats(uint64_t *slot, uint64_t ticket)
{
    return put_common(slot, ticket, true);
}

void *shelves_get(size_t size)
{
    if (own.shelf != NULL)
        return get_own(own.shelf, size);
    uint32_t index;
    if (!find(&common, size, &index) || !enter())
        return NULL;
    return stats_are_mapped() ? get_with_stats(size, index) : get_common(size, index, false);
}

bool shelves_put(void *data)
{
    uint64_t *slot = tickets_slot(data);
    uint64_t ticket = tickets_find(data);
    if (!ticket_is_lent(ticket) || !enter())
        return false;
    if (own.shelf != NULL)
        return put_own(own.shelf, slot, ticket);
    return stats_are_mapped() ? put_with_stats(slot, ticket) : put_common(slot, ticket, false);
}

void shelves_admit(const struct buffer *buffer)
{
    if (is_on && !buffer->spilled)
        tickets_issue(buffer->data, buffer->size);
}

static void empty(struct shelf *shelf)
{
    struct router *router = &heap_current->router;
    if (shelf->hits != 0) {
        uint64_t *counters = router->counters.of;
        counters[COUNTER_GETS] += shelf->hits;
        counters[COUNTER_POOL_HITS] += shelf->hits;
        counters[COUNTER_RECLAIMS] += shelf->hits;
        counters[COUNTER_REQUESTED_BYTES] += shelf->hit_bytes;
        shelf->hits = shelf->hit_bytes = 0;
    }
    for (uint32_t index = 0; index < shelf->count; index++) {
        const char *data = ticket_data(shelf->tickets[index]);
        STORE(*tickets_slot(data), 0);
        router_reclaim(router, router_find(router, data));
    }
    STORE(shelf->count, 0);
}

static void empty_own_shelf(struct shelf *shelf, bool closes)
{
    lock_take(&shelf->lock);
    empty(shelf);
    shelf->term += closes;
    lock_drop(&shelf->lock);
}

void shelves_empty_own(void)
{
    empty(&common);
    if (own.shelf != NULL && own.shelf->term != own.term)
        own.shelf = NULL;
    if (own.shelf != NULL)
        empty_own_shelf(own.shelf, false);
}

static void empty_all(bool closes)
{
    empty(&common);
    for (size_t index = 0; index < min_size(opened, OWN_SHELVES); index++)
        empty_own_shelf(&own_shelves[index], closes);
}

void shelves_empty_all(void)
{
    empty_all(false);
}

void shelves_close(void)
{
    empty_all(true);
    STORE(opened, 0);
}

bool shelves_are_open(void)
{
    return LOAD(opened) != 0;
}

void shelves_set_allowance(size_t allowance)
{
    common_allowance = min_size(allowance, SIZE_CEILING);
}

bool shelves_relieve(void)
{
    if (heap_self.collisions < COLLISIONS_FOR_A_SHELF)
        return false;
    heap_self.collisions = 0;
    /* The file of --stats has every event at once, so its threads take turns in any case. */
    if (!is_on || own.shelf != NULL || stats_are_mapped() || settings.options.decay == DECAY_NEVER)
        return false;
    if (!decay_is_running())
        return true;
    own.shelf = &own_shelves[opened % OWN_SHELVES];
    own.term = own.shelf->term;
    STORE(opened, opened + 1);
    most_opened = max_size(most_opened, opened);
    return false;
}

void shelves_after_fork_in_child(void)
{
    /* After a fork that ran no handlers, what they hold stays lent in the parent's router. After
     * any, a closed one may be locked, by a thread that was finding out.  */
    common = (struct shelf){0};
    memset(own_shelves, 0, min_size(most_opened, OWN_SHELVES) * sizeof *own_shelves);
    opened = most_opened = 0;
    own.shelf = NULL;
    heap_self.collisions = 0;
    tickets_after_fork_in_child();
}
