#include "adapters/onnxruntime_arena.h"

#include <errno.h>

#include "adapters/adapter.h"
#include "base/parse.h"

#define DOMAIN_NAME "ONNX Runtime"
#define MOST_SESSIONS 256

/* Places in OrtApi. */
enum {
    CREATE_CPU_MEMORY_INFO = 69,
    ALLOCATOR_GET_INFO = 77,
    RELEASE_STATUS = 93,
    RELEASE_MEMORY_INFO = 94,
    CREATE_ALLOCATOR = 131,
    RELEASE_ALLOCATOR = 132,
    GET_KEY_VALUE = 297,
    RELEASE_KEY_VALUE_PAIRS = 300,
    ALLOCATOR_GET_STATS = 319
};

#define ARENA_ALLOCATOR ((void *)1)
#define DEFAULT_MEMORY NULL

static struct session {
    void *handle; /* NULL if the entry is free */
    void *const *api;
    const void *arena; /* which sessions may share; NULL if it has none, or was not yet asked */
    uint64_t used, idle;
    struct level_meter meter;
} sessions[MOST_SESSIONS];

static THREAD_LOCAL struct session *asked;

bool onnxruntime_arena_can_tell(void *const *api, size_t entries)
{
    return entries > ALLOCATOR_GET_STATS && api[ALLOCATOR_GET_STATS] != NULL;
}

/* Each of these functions takes at most three words. */
static void *call(void *const *api, size_t place, const void *a, const void *b, const void *c)
{
    return ((void *(*)(const void *, const void *, const void *))api[place])(a, b, c);
}

static bool succeeds(void *const *api, size_t place, const void *a, const void *b, const void *c)
{
    void *status = call(api, place, a, b, c);
    if (status != NULL)
        call(api, RELEASE_STATUS, status, NULL, NULL);
    return status == NULL;
}

static bool read_figure(void *const *api, const void *stats, const char *key, uint64_t *figure)
{
    const char *value = call(api, GET_KEY_VALUE, stats, key, NULL);
    return value != NULL && parse_count(slice_of(value), figure);
}

/* An allocator that is no arena has no figures. */
static void ask_allocator(struct session *session, void *allocator)
{
    void *const *api = session->api;
    void *stats = NULL;
    const void *arena = NULL; /* its own description, whose address tells it from others */
    uint64_t used;
    uint64_t total;
    if (!succeeds(api, ALLOCATOR_GET_INFO, allocator, &arena, NULL) ||
        !succeeds(api, ALLOCATOR_GET_STATS, allocator, &stats, NULL))
        return;
    if (read_figure(api, stats, "InUse", &used) &&
        read_figure(api, stats, "TotalAllocated", &total) && total != 0) {
        STORE(session->arena, arena);
        for (struct session *sharer = sessions; sharer < sessions + MOST_SESSIONS; sharer++) {
            if (LOAD(sharer->arena) == arena) {
                STORE(sharer->used, used);
                STORE(sharer->idle, excess(total, used));
            }
        }
    }
    call(api, RELEASE_KEY_VALUE_PAIRS, stats, NULL, NULL);
}

static void ask(struct session *session)
{
    void *const *api = session->api;
    void *memory = NULL;
    void *allocator = NULL;
    if (!succeeds(api, CREATE_CPU_MEMORY_INFO, ARENA_ALLOCATOR, DEFAULT_MEMORY, &memory))
        return;
    if (succeeds(api, CREATE_ALLOCATOR, session->handle, memory, &allocator)) {
        ask_allocator(session, allocator);
        call(api, RELEASE_ALLOCATOR, allocator, NULL, NULL);
    }
    call(api, RELEASE_MEMORY_INFO, memory, NULL, NULL);
}

static bool sum_arenas(uint64_t *used, uint64_t *idle)
{
    *used = *idle = 0;
    for (const struct session *session = sessions; session < sessions + MOST_SESSIONS; session++) {
        const void *arena = LOAD(session->arena);
        const struct session *first = sessions;
        while (arena != NULL && first < session && LOAD(first->arena) != arena)
            first++;
        if (first == session && arena != NULL) {
            *used += LOAD(session->used);
            *idle += LOAD(session->idle);
        }
    }
    return true;
}

static bool measure(uint64_t *used, uint64_t *idle)
{
    int saved = errno;
    ask(asked);
    errno = saved;
    return LOAD(asked->arena) != NULL && sum_arenas(used, idle);
}

static struct session *find(const void *handle)
{
    for (struct session *session = sessions; session < sessions + MOST_SESSIONS; session++) {
        if (LOAD(session->handle) == handle)
            return session;
    }
    return NULL;
}

/* Threads that end a session's first runs together may each add it, which counts as sharing. */
static struct session *add(void *const *api, void *handle)
{
    for (struct session *session; (session = find(NULL)) != NULL;) {
        void *none = NULL;
        if (__atomic_compare_exchange_n(&session->handle, &none, handle, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            session->api = api;
            session->meter.measure = measure;
            STORE(session->meter.domain, trace_add_domain(DOMAIN_ARENA, DOMAIN_NAME, 0, 0));
            return session;
        }
    }
    return NULL;
}

void onnxruntime_arena_after_run(void *const *api, void *handle)
{
    struct session *session = find(handle);
    asked = session != NULL ? session : add(api, handle);
    if (asked != NULL && LOAD(asked->meter.domain) != 0)
        trace_measure_level(&asked->meter);
}

void onnxruntime_arena_before_release(void *handle)
{
    for (struct session *session; handle != NULL && (session = find(handle)) != NULL;) {
        struct level_meter last = {session->arena != NULL ? session->meter.domain : 0, sum_arenas,
                                   0};
        session->meter = (struct level_meter){0};
        STORE(session->arena, NULL);
        STORE(session->handle, NULL);
        trace_measure_level(&last);
    }
}
