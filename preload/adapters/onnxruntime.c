/* ONNX Runtime: each Run and RunWithBinding of the C API is a cycle. The API is one table of
 * functions, which only ever grows at its end. A program that may be recorded gets a copy of it,
 * with those two and ReleaseSession replaced. The Python package holds a private runtime, which no
 * hook reaches. */
#include <string.h>

#include "adapters/adapter.h"
#include "adapters/forward.h"
#include "adapters/onnxruntime_arena.h"
#include "process/settings.h"

#define NAME "onnxruntime"

/* Places in OrtApi. */
#define RUN 9
#define RELEASE_SESSION 95
#define RUN_WITH_BINDING 133

/* Releases 1.x whose table has both, and fits: that of 1.24 has 415 entries. */
#define OLDEST_MINOR 5
#define NEWEST_MINOR 63
#define TABLE_CAPACITY 2048

#define MINOR_WITH_STATS 23

#define MOST_RUNTIMES 4

typedef uintptr_t word;

struct api_base {
    void *const *(*get_api)(uint32_t version);
    const char *(*get_version)(void);
};

/* One loaded copy of ONNX Runtime. Filled under the loader's lock, and constant afterwards. */
static struct runtime {
    struct api_base base;
    struct api_base real_base;
    void *const *real_table;
    void *real_run, *real_run_with_binding;
    bool tells_of_arenas;
    void *table[TABLE_CAPACITY];
} runtimes[MOST_RUNTIMES];

static void *run(const struct runtime *runtime, void *real, struct forward call)
{
    call.target.function = real;
    adapter_run_cycle("Run", forward_call, &call);
    void *failure = (void *)call.result.first;
    if (failure == NULL && runtime->tells_of_arenas)
        onnxruntime_arena_after_run(runtime->real_table, (void *)call.words[0]);
    return failure;
}

static void release_session(const struct runtime *runtime, void *session)
{
    onnxruntime_arena_before_release(session);
    ((void (*)(void *))runtime->real_table[RELEASE_SESSION])(session);
}

static void *const *get_api(const struct runtime *runtime, uint32_t version)
{
    void *const *table = runtime->real_base.get_api(version);
    return table == runtime->real_table ? runtime->table : table;
}

/* No argument tells which runtime a call is for, so each has functions of its own. */
#define DEFINE_STAND_INS(n)                                                              \
    static void *const *get_api_##n(uint32_t version)                                    \
    {                                                                                    \
        return get_api(&runtimes[n], version);                                           \
    }                                                                                    \
    static void *run_##n(word a, word b, word c, word d, word e, word f, word g, word h) \
    {                                                                                    \
        return run(&runtimes[n], runtimes[n].real_run,                                   \
                   (struct forward){.words = {a, b, c, d, e, f, g, h}});                 \
    }                                                                                    \
    static void *run_with_binding_##n(word a, word b, word c)                            \
    {                                                                                    \
        return run(&runtimes[n], runtimes[n].real_run_with_binding,                      \
                   (struct forward){.words = {a, b, c}});                                \
    }                                                                                    \
    static void release_session_##n(void *session)                                       \
    {                                                                                    \
        release_session(&runtimes[n], session);                                          \
    }

DEFINE_STAND_INS(0)
DEFINE_STAND_INS(1)
DEFINE_STAND_INS(2)
DEFINE_STAND_INS(3)

static const struct {
    void *get_api, *run, *run_with_binding, *release_session;
} STAND_INS[MOST_RUNTIMES] = {
    {get_api_0, run_0, run_with_binding_0, release_session_0},
    {get_api_1, run_1, run_with_binding_1, release_session_1},
    {get_api_2, run_2, run_with_binding_2, release_session_2},
    {get_api_3, run_3, run_with_binding_3, release_session_3},
};

struct adoption {
    const struct api_base *base;
    void *const *table;
    size_t entries; /* that can be read: the table does not tell where it ends */
    bool tells_of_arenas;
    const struct runtime *runtime;
};

/* Addresses alone do not tell: another build may have been loaded where a closed one was. */
static bool stands_for(const struct runtime *runtime, const struct adoption *adoption)
{
    return runtime->real_table == adoption->table &&
           memcmp(&runtime->real_base, adoption->base, sizeof *adoption->base) == 0 &&
           runtime->tells_of_arenas == adoption->tells_of_arenas &&
           runtime->real_run == adoption->table[RUN] &&
           runtime->real_run_with_binding == adoption->table[RUN_WITH_BINDING];
}

static void adopt(void *context)
{
    struct adoption *adoption = context;
    for (size_t index = 0; index < MOST_RUNTIMES && adoption->runtime == NULL; index++) {
        struct runtime *runtime = &runtimes[index];
        if (runtime->real_table == NULL) {
            runtime->real_base = *adoption->base;
            runtime->real_table = adoption->table;
            runtime->real_run = adoption->table[RUN];
            runtime->real_run_with_binding = adoption->table[RUN_WITH_BINDING];
            runtime->base =
                (struct api_base){STAND_INS[index].get_api, adoption->base->get_version};
            memcpy(runtime->table, adoption->table, adoption->entries * sizeof(void *));
            runtime->table[RUN] = STAND_INS[index].run;
            runtime->table[RUN_WITH_BINDING] = STAND_INS[index].run_with_binding;
            runtime->table[RELEASE_SESSION] = STAND_INS[index].release_session;
            runtime->tells_of_arenas = adoption->tells_of_arenas;
        }
        if (stands_for(runtime, adoption))
            adoption->runtime = runtime;
    }
}

static bool is_known_release(const char *version, uint64_t *minor)
{
    struct slice rest = slice_of(version);
    return slice_is(slice_split(&rest, "."), "1") && parse_count(slice_split(&rest, "."), minor) &&
           *minor >= OLDEST_MINOR && *minor <= NEWEST_MINOR;
}

/* Returns the OrtApiBase to hand out in place of the runtime's own, or 0. */
static uintptr_t recognise(const struct link_map *definer)
{
    if (settings.options.record == NULL)
        return 0;
    const struct api_base *(*get_base)(void) = symbols_find(definer, "OrtGetApiBase");
    struct adoption adoption = {.base = get_base()};
    const char *version = adoption.base != NULL ? adoption.base->get_version() : NULL;
    uint64_t minor;
    if (version == NULL || !is_known_release(version, &minor)) {
        adapter_note(NAME, false, "release %s is not known", version != NULL ? version : "?");
        return 0;
    }
    adoption.table = adoption.base->get_api(1);
    size_t readable = excess(symbols_segment_at((word)adoption.table).end, (word)adoption.table);
    adoption.entries = min_size(readable / sizeof(void *), TABLE_CAPACITY);
    if (adoption.entries <= RUN_WITH_BINDING) {
        adapter_note(NAME, false, "the table of release %s was not found", version);
        return 0;
    }
    adoption.tells_of_arenas =
        minor >= MINOR_WITH_STATS && onnxruntime_arena_can_tell(adoption.table, adoption.entries);
    symbols_with_loader_lock(adopt, &adoption);
    if (adoption.runtime == NULL) {
        adapter_note(NAME, false, "more than %d copies were loaded", MOST_RUNTIMES);
        return 0;
    }
    adapter_note(NAME, true, "%s", version);
    return (uintptr_t)&adoption.runtime->base;
}

EXPORT const struct api_base *OrtGetApiBase(void);
const struct api_base *OrtGetApiBase(void)
{
    static struct hook hook = {.symbol = "OrtGetApiBase", .on_resolve = recognise};
    struct hook_target target = HOOK_RESOLVE(&hook);
    if (target.build != 0 || target.function == NULL)
        return (const struct api_base *)target.build;
    return ((const struct api_base *(*)(void))target.function)();
}
