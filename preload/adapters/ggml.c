/* ggml, as llama.cpp uses it: each tensor of the weights and of the key/value cache, and each
 * compute buffer, is an allocation with its name. A graph's tensors are placed anew for every batch
 * and overlap, so a compute buffer only names the largest. Buffers on a device are left out.
 *
 * A buffer is used by one thread at a time, as ggml demands, so its entry needs no lock. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/adapter.h"
#include "process/settings.h"

#define NAME "ggml"
#define LLAMA_SYMBOL "llama_batch_get_one"

#define MOST_BUFFERS 1024
#define MOST_DIMS 4
#define MOST_LABEL 192

/* Of ggml_backend_buffer_usage and ggml_backend_dev_type. */
#define USAGE_WEIGHTS 1
#define USAGE_COMPUTE 2
#define DEVICE_CPU 0

/* The fields of a ggml_tensor that no function tells: its first, and those before its name. */
struct tensor {
    int type;
    void *buffer;
    int64_t dims[MOST_DIMS]; /* innermost first */
};

struct storage {
    const struct tensor *view_of;
    size_t view_offset;
    void *data;
};

#define FUNCTIONS(X)                                                   \
    X(const char *, get_name, const struct tensor *)                   \
    X(void *, get_data, const struct tensor *)                         \
    X(size_t, nbytes, const struct tensor *)                           \
    X(int64_t, nelements, const struct tensor *)                       \
    X(int, n_dims, const struct tensor *)                              \
    X(const char *, type_name, int)                                    \
    X(struct tensor *, get_first_tensor, void *)                       \
    X(struct tensor *, get_next_tensor, void *, const struct tensor *) \
    X(int, graph_n_nodes, void *)                                      \
    X(struct tensor *, graph_node, void *, int)                        \
    X(const char *, backend_buffer_name, void *)                       \
    X(void *, backend_buffer_get_base, void *)                         \
    X(size_t, backend_buffer_get_size, void *)                         \
    X(void *, backend_buffer_get_type, void *)                         \
    X(bool, backend_buffer_is_host, void *)                            \
    X(void *, backend_buft_get_device, void *)                         \
    X(int, backend_dev_type, void *)

struct ggml {
#define DECLARE(result, name, ...) \
    result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(DECLARE)
};

enum role {
    ROLE_WEIGHTS,
    ROLE_CACHE,
    ROLE_COMPUTE,
    ROLE_OTHER
};

static const char *const ROLE_NAMES[] = {"weights", "key/value cache", "compute buffers",
                                         "other tensors"};

/* What was recorded in each buffer, to be freed with it. */
static struct entry {
    void *buffer; /* NULL if the entry is free */
    bool has_weights;
    size_t count;
    struct allocation_id *keys;
} entries[MOST_BUFFERS];
static size_t entries_used;

static bool serves_llama;

/* Of the graph that this thread is reserving buffers for, or empty. */
static THREAD_LOCAL char largest_tensor[MOST_LABEL / 2];

/* Returns the name of a function that the library lacks, or NULL. Looking them up for each event
 * costs little, and stays right when copies of the library come and go. */
static const char *find_functions(const struct link_map *library, struct ggml *ggml)
{
#define FIND(result, name, ...)                                      \
    if ((ggml->name = symbols_find(library, "ggml_" #name)) == NULL) \
        return "ggml_" #name;
    FUNCTIONS(FIND)
    return NULL;
}

static void find_llama(void *unused)
{
    (void)unused;
    STORE(serves_llama, symbols_definer(symbols_first_object(), LLAMA_SYMBOL) != NULL);
}

static bool has_strange_tensors;

/* Returns the library, or 0 if there is nothing to record. */
static uintptr_t recognise(const struct link_map *library)
{
    if (settings.options.record == NULL || LOAD(has_strange_tensors))
        return 0;
    struct ggml ggml;
    const char *missing = find_functions(library, &ggml);
    if (missing != NULL) {
        adapter_note(NAME, false, "%s lacks %s", library->l_name, missing);
        return 0;
    }
    symbols_with_loader_lock(find_llama, NULL);
    adapter_note(NAME, true, "%s", library->l_name);
    return (uintptr_t)library;
}

static bool get_functions(struct hook_target target, struct ggml *ggml)
{
    return target.build != 0 && !LOAD(has_strange_tensors) &&
           find_functions((const struct link_map *)target.build, ggml) == NULL;
}

/* ---- Buffers ---- */

static struct entry *find_entry(const void *buffer)
{
    for (size_t index = LOAD(entries_used); buffer != NULL && index-- != 0;) {
        if (LOAD(entries[index].buffer) == buffer)
            return &entries[index];
    }
    return NULL;
}

static struct entry *entry_for(void *buffer)
{
    struct entry *entry = find_entry(buffer);
    for (size_t index = 0; entry == NULL && index < MOST_BUFFERS; index++) {
        size_t used = index;
        __atomic_compare_exchange_n(&entries_used, &used, index + 1, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
        void *none = NULL;
        if (__atomic_compare_exchange_n(&entries[index].buffer, &none, buffer, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            entry = &entries[index];
    }
    if (entry == NULL)
        adapter_note(NAME, false, "more than %d buffers were live", MOST_BUFFERS);
    return entry;
}

/* A buffer of repacked weights is the CPU's, but does not call itself the host's. */
static bool is_in_host_memory(const struct ggml *ggml, void *buffer)
{
    void *device = ggml->backend_buft_get_device(ggml->backend_buffer_get_type(buffer));
    return ggml->backend_buffer_is_host(buffer) ||
           (device != NULL && ggml->backend_dev_type(device) == DEVICE_CPU);
}

static void record(struct entry *entry, enum role role, struct allocation allocation)
{
    if (entry == NULL)
        return;
    int saved = errno;
    struct allocation_id *keys = realloc(entry->keys, (entry->count + 1) * sizeof *keys);
    errno = saved;
    if (keys == NULL)
        return;
    char name[DOMAIN_MAX_NAME];
    struct text text = TEXT_OVER(name);
    text_add(&text, "%s %s", LOAD(serves_llama) ? "llama.cpp" : NAME, ROLE_NAMES[role]);
    allocation.key.domain = trace_add_domain(DOMAIN_ARENA, name, 0, 0);
    entry->keys = keys;
    keys[entry->count++] = allocation.key;
    trace_allocation(allocation);
}

static void forget(struct entry *entry)
{
    while (entry->count != 0)
        trace_free(entry->keys[--entry->count]);
    free(entry->keys);
    entry->keys = NULL;
    entry->has_weights = false;
    STORE(entry->buffer, NULL);
}

/* ---- Tensors ---- */

/* Whether it has bytes of its own, unlike a view. Its fields must agree with ggml's functions. */
static bool owns_bytes(const struct ggml *ggml, const struct tensor *tensor)
{
    const char *name = ggml->get_name(tensor);
    const struct storage *storage = (const struct storage *)(const void *)name - 1;
    uint64_t elements = 1;
    for (size_t axis = 0; axis < MOST_DIMS; axis++)
        elements *= (uint64_t)tensor->dims[axis];
    if ((uintptr_t)storage >= (uintptr_t)(tensor + 1) && (uintptr_t)name % sizeof name == 0 &&
        elements == (uint64_t)ggml->nelements(tensor) && storage->data == ggml->get_data(tensor))
        return storage->view_of == NULL && elements != 0 && !LOAD(has_strange_tensors);
    if (!__atomic_exchange_n(&has_strange_tensors, true, __ATOMIC_RELAXED))
        adapter_note(NAME, false, "the layout of ggml_tensor is not known");
    return false;
}

/* Appends "q8_0[1536,576]". The outermost axis comes first, as in all of tarn's types. */
static void add_type(struct text *text, const struct ggml *ggml, const struct tensor *tensor)
{
    const char *name = ggml->type_name(tensor->type);
    text_add(text, "%s[", name != NULL ? name : "?");
    for (size_t axis = min_size((size_t)ggml->n_dims(tensor), MOST_DIMS); axis-- != 0;)
        text_add(text, "%zu%s", (size_t)tensor->dims[axis], axis != 0 ? "," : "]");
}

/* llama.cpp's caches have names like cache_k_l0, and a GGUF's tensors blk.0.attn_q.weight. */
static enum role role_of(const char *name)
{
    if (strncmp(name, "cache_", strlen("cache_")) == 0)
        return ROLE_CACHE;
    return strchr(name, '.') != NULL ? ROLE_WEIGHTS : ROLE_OTHER;
}

static void record_tensor(const struct ggml *ggml, struct entry *entry, const struct tensor *tensor)
{
    if (entry == NULL || !owns_bytes(ggml, tensor) || ggml->get_data(tensor) == NULL ||
        tensor->buffer == NULL || !is_in_host_memory(ggml, tensor->buffer))
        return;
    const char *name = ggml->get_name(tensor);
    char label[MOST_LABEL];
    struct text text = TEXT_OVER(label);
    text_add(&text, "%s ", name[0] != '\0' ? name : "unnamed");
    size_t name_end = text.length - 1;
    add_type(&text, ggml, tensor);

    /* ggml spells its plain types as tarn does. A quantised one stays in the label. */
    struct tarn_type type;
    bool is_typed =
        name_end < sizeof label - 1 && type_parse(slice_of(label + name_end + 1), &type);
    if (is_typed)
        label[name_end] = '\0';
    record(
        entry, entry->has_weights ? ROLE_WEIGHTS : role_of(name),
        (struct allocation){
            .key.id = (uintptr_t)ggml->get_data(tensor),
            .size = ggml->nbytes(tensor),
            .parent = {DOMAIN_OF_BUFFERS, (uintptr_t)ggml->backend_buffer_get_base(tensor->buffer)},
            .type = is_typed ? &type : NULL,
            .label = label,
        });
}

static void note_largest_tensor(const struct ggml *ggml, void *graph)
{
    const struct tensor *largest = NULL;
    size_t most = 0;
    for (int index = 0, count = ggml->graph_n_nodes(graph); index < count; index++) {
        const struct tensor *node = ggml->graph_node(graph, index);
        size_t size = ggml->nbytes(node);
        if (size > most && owns_bytes(ggml, node) && ggml->get_data(node) == NULL) {
            largest = node;
            most = size;
        }
    }
    if (largest == NULL)
        return;
    struct text text = TEXT_OVER(largest_tensor);
    text_add(&text, "%s ", ggml->get_name(largest));
    add_type(&text, ggml, largest);
}

static void record_compute_buffer(const struct ggml *ggml, void *buffer)
{
    size_t size = ggml->backend_buffer_get_size(buffer);
    if (size == 0 || !is_in_host_memory(ggml, buffer) || find_entry(buffer) != NULL)
        return;
    char label[MOST_LABEL];
    struct text text = TEXT_OVER(label);
    text_add(&text, "%s, up to %s", ggml->backend_buffer_name(buffer), largest_tensor);
    uintptr_t base = (uintptr_t)ggml->backend_buffer_get_base(buffer);
    record(entry_for(buffer), ROLE_COMPUTE,
           (struct allocation){
               .key.id = base, .size = size, .parent = {DOMAIN_OF_BUFFERS, base}, .label = label});
}

/* ---- Hooks ---- */

typedef void *ggml_call(void *a, void *b, void *c, void *d);

/* Exports `name`, and opens the body of what handles it if there is something to record. */
#define GGML_HOOK(name)                                                                    \
    static void *on_##name(struct hook_target target, void *a, void *b, void *c, void *d); \
    EXPORT ggml_call name;                                                                 \
    void *name(void *a, void *b, void *c, void *d)                                         \
    {                                                                                      \
        static struct hook hook = {.symbol = #name, .on_resolve = recognise};              \
        struct hook_target target = HOOK_RESOLVE(&hook);                                   \
        if (target.function == NULL)                                                       \
            hook_fail(&hook);                                                              \
        if (target.build == 0)                                                             \
            return ((ggml_call *)target.function)(a, b, c, d);                             \
        return on_##name(target, a, b, c, d);                                              \
    }                                                                                      \
    static void *on_##name(struct hook_target target, void *a, void *b, void *c, void *d)

#define CALL_REAL() ((ggml_call *)target.function)(a, b, c, d)

/* (context, buffer type): a buffer for caches, or for weights that are read or repacked. */
GGML_HOOK(ggml_backend_alloc_ctx_tensors_from_buft)
{
    void *buffer = CALL_REAL();
    struct ggml ggml;
    if (buffer == NULL || !get_functions(target, &ggml))
        return buffer;
    struct entry *entry = entry_for(buffer);
    /* An earlier call may have placed some of the tensors. */
    for (const struct tensor *tensor = ggml.get_first_tensor(a); tensor != NULL;
         tensor = ggml.get_next_tensor(a, tensor)) {
        if (tensor->buffer == buffer || find_entry(tensor->buffer) == NULL)
            record_tensor(&ggml, entry, tensor);
    }
    return buffer;
}

/* (buffer, tensor, address): how weights are placed in a mapped file, and a graph's tensors. */
GGML_HOOK(ggml_backend_tensor_alloc)
{
    void *result = CALL_REAL();
    struct entry *entry = find_entry(a);
    struct ggml ggml;
    if (entry != NULL && entry->has_weights && get_functions(target, &ggml))
        record_tensor(&ggml, entry, b);
    return result;
}

/* (allocator, graph, ...): makes or grows the compute buffers. */
GGML_HOOK(ggml_gallocr_reserve_n)
{
    struct ggml ggml;
    if (get_functions(target, &ggml))
        note_largest_tensor(&ggml, b);
    void *result = CALL_REAL();
    largest_tensor[0] = '\0';
    return result;
}

/* (buffer, usage) */
GGML_HOOK(ggml_backend_buffer_set_usage)
{
    void *result = CALL_REAL();
    int usage = (int)(intptr_t)b;
    struct entry *entry = usage == USAGE_WEIGHTS ? entry_for(a) : NULL;
    struct ggml ggml;
    if (entry != NULL)
        entry->has_weights = true;
    else if (usage == USAGE_COMPUTE && largest_tensor[0] != '\0' && get_functions(target, &ggml))
        record_compute_buffer(&ggml, a);
    return result;
}

/* (buffer) */
GGML_HOOK(ggml_backend_buffer_free)
{
    struct entry *entry = find_entry(a);
    if (entry != NULL)
        forget(entry);
    return CALL_REAL();
}
