#include "adapters/pymalloc.h"

#include "os/sys.h"

/* A build with other sizes has its blocks sampled, but gives no figures. */
#define ARENA_SIZE MIB
#define POOL_SIZE (16 * KIB)
#define MOST_ARENAS (64 * KIB)

/* struct pool_header, the same from 3.10 to 3.15. */
struct pool {
    uint32_t blocks; /* in use */
    uintptr_t free_block, next, previous;
    uint32_t arena, size_class, next_offset, last_offset;
};

static const void *arena_mapper;
static uintptr_t arenas[MOST_ARENAS]; /* 0 in a free place */
static size_t places_used;
static bool has_overflowed;

/* The process in which a thread is reading arenas, so that a forked child does not wait for it. */
static pid_t reader;

void pymalloc_watch(const void *mapper)
{
    STORE(arena_mapper, mapper);
}

static bool replace(size_t place, uintptr_t old, uintptr_t new)
{
    return LOAD(arenas[place]) == old &&
           __atomic_compare_exchange_n(&arenas[place], &old, new, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_RELAXED);
}

void pymalloc_after_map(const void *data, size_t size, const void *caller)
{
    if (size != ARENA_SIZE || caller != LOAD(arena_mapper))
        return;
    size_t place = 0;
    while (place < MOST_ARENAS && !replace(place, 0, (uintptr_t)data))
        place++;
    if (place == MOST_ARENAS) {
        STORE(has_overflowed, true);
        return;
    }
    size_t used = LOAD(places_used);
    while (used <= place && !__atomic_compare_exchange_n(&places_used, &used, place + 1, false,
                                                         __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

void pymalloc_before_unmap(const void *data, size_t size)
{
    if (size != ARENA_SIZE || data == NULL)
        return;
    for (size_t place = LOAD(places_used); place-- != 0;) {
        if (!replace(place, (uintptr_t)data, 0))
            continue;
        for (pid_t process;
             (process = __atomic_load_n(&reader, __ATOMIC_SEQ_CST)) != 0 && process == getpid();)
            syscall(SYS_sched_yield);
        return;
    }
}

/* Pools are taken into use in order, so this touches at most one page that the program has not. */
static void add_arena(uintptr_t arena, uint64_t *used, uint64_t *pools)
{
    for (uintptr_t at = align_up(arena, POOL_SIZE); at + POOL_SIZE <= arena + ARENA_SIZE;
         at += POOL_SIZE) {
        const volatile struct pool *pool = (const void *)at;
        uint64_t size = (pool->size_class + UINT64_C(1)) * PYMALLOC_ALIGNMENT;
        uint64_t bytes = pool->blocks * size;
        if (size > PYMALLOC_LARGEST || pool->last_offset != POOL_SIZE - size || bytes > POOL_SIZE)
            return;
        *used += bytes;
        *pools += POOL_SIZE;
    }
}

bool pymalloc_measure(uint64_t *used, uint64_t *idle)
{
    pid_t process = getpid();
    if (LOAD(has_overflowed) || __atomic_exchange_n(&reader, process, __ATOMIC_SEQ_CST) == process)
        return false;
    uint64_t pools = 0;
    *used = 0;
    for (size_t place = LOAD(places_used); place-- != 0;) {
        uintptr_t arena = __atomic_load_n(&arenas[place], __ATOMIC_SEQ_CST);
        if (arena != 0)
            add_arena(arena, used, &pools);
    }
    STORE(reader, 0);
    *idle = pools - *used;
    return pools != 0;
}
