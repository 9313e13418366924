#include "adapters/python_objects.h"

#include <string.h>

#include "adapters/adapter.h"
#include "adapters/pymalloc.h"
#include "adapters/python_requests.h"
#include "os/reentry.h"
#include "process/fast_path.h"
#include "stack/python/frames.h"
#include "trace/definitions.h"
#include "trace/sampler.h"

#define MOST_WRAPPERS 32
#define FIRST_MINOR_WITH_RAW_MIMALLOC 15

/* PyMemAllocatorDomain and PyMemAllocatorEx. */
enum family {
    FAMILY_RAW,
    FAMILY_MEM,
    FAMILY_OBJECT
};

struct python_allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *data, size_t size);
    void (*free)(void *context, void *data);
};

/* The context of tarn's functions. It is never changed or freed, as whoever wraps tarn in turn
 * keeps its address. */
struct wrapper {
    struct python_allocator real;
    size_t padding; /* that the debug hooks add to each block */
    size_t domain;
    struct layout layout;
};

static struct level_meter pymalloc_meter = {.measure = pymalloc_measure};

/* 3.10 has no stack of frames, and can start again in its old arenas without mapping anything. But
 * it has only one GIL, which is held at this call of mmap. */
static const void *mapper_under_gil;

static void unwrap(void);

/* ---- Calls ---- */

NOINLINE void *take(const struct wrapper *wrapper, void *data, size_t size)
{
    if (LOAD(sampler_interval) == 0)
        unwrap();
    python_requests_note_sample();
    trace_measure_level(&pymalloc_meter);
    sampler_take((uint32_t)wrapper->domain, data, size, NULL);
    return data;
}

NOINLINE void forget_and_free(const struct wrapper *wrapper, void *data)
{
    sampler_forget((uint32_t)wrapper->domain, data);
    wrapper->real.free(wrapper->real.context, data);
}

static void sampled_free(void *context, void *data)
{
    const struct wrapper *wrapper = context;
    if (sampler_may_hold(data))
        forget_and_free(wrapper, data);
    else
        wrapper->real.free(wrapper->real.context, data);
}

/* The old block is forgotten first, since another thread may get its address at once. */
INLINED void *forget_and_realloc(const struct wrapper *wrapper, void *data, size_t size)
{
    if (sampler_may_hold(data))
        sampler_forget((uint32_t)wrapper->domain, data);
    return wrapper->real.realloc(wrapper->real.context, data, size);
}

/* Counts a request in pymalloc's size class, unless it goes to malloc. */
INLINED bool pymalloc_is_due(const struct wrapper *wrapper, size_t size, size_t *taken)
{
    *taken = align_up(size + wrapper->padding, PYMALLOC_ALIGNMENT);
    return __builtin_expect(*taken <= PYMALLOC_LARGEST, true) && sampler_is_due(*taken);
}

/* What malloc would route is recorded whatever the distance. */
INLINED bool mimalloc_is_due(const struct wrapper *wrapper, size_t size, size_t *taken)
{
    *taken = python_objects_mimalloc_size(size + wrapper->padding);
    return !size_is_small(*taken) || sampler_is_due(*taken);
}

static void *mimalloc_take(const struct wrapper *wrapper, void *data, size_t size)
{
    if (size_is_small(size))
        sampler_take((uint32_t)wrapper->domain, data, size, NULL);
    else
        sampler_keep((uint32_t)wrapper->domain, data, size);
    return data;
}

/* An unsampled call ends in a jump to the allocator. */
#define DEFINE_GETS(name, take)                                                                    \
    NOINLINE void *name##_malloc_and_take(const struct wrapper *wrapper, size_t size,              \
                                          size_t taken)                                            \
    {                                                                                              \
        return take(wrapper, wrapper->real.malloc(wrapper->real.context, size), taken);            \
    }                                                                                              \
    INLINED void *name##_malloc(void *context, size_t size)                                        \
    {                                                                                              \
        const struct wrapper *wrapper = context;                                                   \
        size_t taken;                                                                              \
        if (name##_is_due(wrapper, size, &taken))                                                  \
            return name##_malloc_and_take(wrapper, size, taken);                                   \
        return wrapper->real.malloc(wrapper->real.context, size);                                  \
    }                                                                                              \
    static void *name##_calloc(void *context, size_t count, size_t size)                           \
    {                                                                                              \
        const struct wrapper *wrapper = context;                                                   \
        size_t taken;                                                                              \
        if (name##_is_due(wrapper, count * size, &taken))                                          \
            return take(wrapper, wrapper->real.calloc(wrapper->real.context, count, size), taken); \
        return wrapper->real.calloc(wrapper->real.context, count, size);                           \
    }

DEFINE_GETS(pymalloc, take)
DEFINE_GETS(mimalloc, mimalloc_take)

NOINLINE void *look_and_malloc(void *context, size_t size)
{
    python_requests_look(&((const struct wrapper *)context)->layout, size);
    return pymalloc_malloc(context, size);
}

static void *watched_malloc(void *context, size_t size)
{
    if (__builtin_expect(python_requests_is_cue(size), false))
        return look_and_malloc(context, size);
    return pymalloc_malloc(context, size);
}

/* A block from malloc stays there however small it gets. It has then moved the distance. */
static void *pymalloc_realloc(void *context, void *data, size_t size)
{
    size_t distance = sampler_distance;
    size_t taken;
    data = forget_and_realloc(context, data, size);
    bool is_due = sampler_distance == distance && pymalloc_is_due(context, size, &taken);
    return is_due ? take(context, data, taken) : data;
}

static void *mimalloc_realloc(void *context, void *data, size_t size)
{
    size_t taken;
    data = forget_and_realloc(context, data, size);
    return mimalloc_is_due(context, size, &taken) ? mimalloc_take(context, data, taken) : data;
}

/* ---- Wrapping ---- */

/* An interpreter that starts again gets the wrappers that it had. NULL if there are too many. */
static struct wrapper *keep_wrapper(struct wrapper wanted)
{
    static struct wrapper wrappers[MOST_WRAPPERS];
    static size_t count;
    for (size_t index = 0; index < min_size(LOAD(count), MOST_WRAPPERS); index++) {
        const struct wrapper *kept = &wrappers[index];
        if (memcmp(&kept->real, &wanted.real, sizeof wanted.real) == 0 &&
            kept->padding == wanted.padding && kept->domain == wanted.domain &&
            kept->layout.code_type == wanted.layout.code_type)
            return &wrappers[index];
    }
    size_t place = __atomic_fetch_add(&count, 1, __ATOMIC_ACQ_REL);
    return place < MOST_WRAPPERS ? memcpy(&wrappers[place], &wanted, sizeof wanted) : NULL;
}

static bool is_starting(const struct link_map *object)
{
    int (*is_initialized)(void) = symbols_find(object, "Py_IsInitialized");
    if (is_initialized == NULL || is_initialized())
        return false;
    int (*is_finalizing)(void) = symbols_find(object, "Py_IsFinalizing");
    if (is_finalizing == NULL)
        is_finalizing = symbols_find(object, "_Py_IsFinalizing");
    return is_finalizing != NULL && !is_finalizing();
}

/* Such as "pymalloc_debug". They have no name once tarn or anyone else has wrapped them. */
static const char *name_of_allocators(const struct link_map *object)
{
    const char *(*name)(void) = symbols_find(object, "_PyMem_GetCurrentAllocatorName");
    return name != NULL ? name() : NULL;
}

/* `caller` has just mapped memory for the interpreter, or is NULL if that has long been running. */
static void wrap(const struct link_map *object, const char *name, const void *caller)
{
    bool is_pymalloc = strncmp(name, "pymalloc", strlen("pymalloc")) == 0;
    if (!is_pymalloc && strncmp(name, "mimalloc", strlen("mimalloc")) != 0)
        return;
    void (*get)(enum family, struct python_allocator *) =
        symbols_find(object, "PyMem_GetAllocator");
    void (*set)(enum family, struct python_allocator *) =
        symbols_find(object, "PyMem_SetAllocator");
    char detail[NOTE_MAX_DETAIL];
    struct text verdict = TEXT_OVER(detail);
    struct layout layout;
    if (get == NULL || set == NULL || !layout_recognise(object, &layout, &verdict))
        return;
    struct wrapper wanted = {.padding = strstr(name, "_debug") != NULL ? PYTHON_DEBUG_PADDING : 0,
                             .domain =
                                 trace_add_domain(DOMAIN_PYTHON_OBJECTS,
                                                  is_pymalloc ? "pymalloc" : "Python's mimalloc", 0,
                                                  sampler_interval),
                             .layout = layout};
    if (wanted.domain == 0)
        return;
    if (is_pymalloc && caller != NULL) {
        pymalloc_watch(caller);
        STORE(mapper_under_gil, layout.minor == 10 ? caller : NULL);
        STORE(pymalloc_meter.domain, (uint32_t)wanted.domain);
    }

    struct python_allocator sampled = {NULL, watched_malloc, pymalloc_calloc, pymalloc_realloc,
                                       sampled_free};
    if (!is_pymalloc)
        sampled = (struct python_allocator){NULL, mimalloc_malloc, mimalloc_calloc,
                                            mimalloc_realloc, sampled_free};
    bool serves_raw = !is_pymalloc && layout.minor >= FIRST_MINOR_WITH_RAW_MIMALLOC;
    for (enum family family = serves_raw ? FAMILY_RAW : FAMILY_MEM; family <= FAMILY_OBJECT;
         family++) {
        get(family, &wanted.real);
        sampled.context = keep_wrapper(wanted);
        if (sampled.context != NULL)
            set(family, &sampled);
    }
}

void python_objects_after_map(const void *data, size_t size, const void *caller)
{
    if (sampler_interval == 0 || next_is_allocator_code(caller) || !reentry_enter())
        return;
    struct placement placement;
    const char *name = NULL;
    if (modules_place((uintptr_t)caller, &placement) && placement.object != NULL &&
        (caller == LOAD(mapper_under_gil) || is_starting(placement.object)))
        name = name_of_allocators(placement.object);
    reentry_leave();
    if (name != NULL)
        wrap(placement.object, name, caller);
    pymalloc_after_map(data, size, caller);
}

/* ---- In an interpreter that runs already ---- */

static bool is_wrapped;

/* With one interpreter that has a GIL, its holder is alone in these allocators. */
static bool has_one_gil(const struct link_map *object, const struct layout *layout)
{
    void *(*first)(void) = symbols_find(object, "PyInterpreterState_Head");
    void *(*main)(void) = symbols_find(object, "PyInterpreterState_Main");
    return !layout->free_threaded && layout->is_initialized() && first != NULL && main != NULL &&
           first() == main();
}

/* PyGILState_Check says yes to all once there has been a second interpreter. */
static bool holds_gil(const struct link_map *object, const struct layout *layout)
{
    void *(*current)(void) = symbols_find(
        object, layout->minor >= 13 ? "PyThreadState_GetUnchecked" : "_PyThreadState_UncheckedGet");
    return current != NULL && current() != NULL && current() == layout->thread_state();
}

static bool on_attach(void)
{
    const struct layout *layout;
    const struct link_map *object = python_object(&layout);
    if (object == NULL || LOAD(is_wrapped) || !has_one_gil(object, layout))
        return false;
    if (!holds_gil(object, layout))
        return true;
    const char *name = has_one_gil(object, layout) ? name_of_allocators(object) : NULL;
    if (name != NULL && strncmp(name, "pymalloc", strlen("pymalloc")) == 0) {
        wrap(object, name, NULL);
        STORE(is_wrapped, true);
    }
    return false;
}

/* From a wrapper, so with the GIL. It stays while another, such as tracemalloc, lies on top. */
static void unwrap(void)
{
    const struct layout *layout;
    const struct link_map *object = python_object(&layout);
    if (object == NULL || !has_one_gil(object, layout))
        return;
    void (*get)(enum family, struct python_allocator *) =
        symbols_find(object, "PyMem_GetAllocator");
    void (*set)(enum family, struct python_allocator *) =
        symbols_find(object, "PyMem_SetAllocator");
    for (enum family family = FAMILY_MEM; get != NULL && set != NULL && family <= FAMILY_OBJECT;
         family++) {
        struct python_allocator now;
        get(family, &now);
        if (now.free != sampled_free)
            continue;
        set(family, &((struct wrapper *)now.context)->real);
        STORE(is_wrapped, false);
    }
}

ADAPTER_WATCHER(.on_attach = on_attach);
