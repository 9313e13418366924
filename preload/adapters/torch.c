/* PyTorch: the kind and dims of tensors, and the buffers of builds that do not use malloc.
 *
 * A mangled name fixes a function's parameters, so a release that changes them is simply not
 * hooked. Arguments are passed on as words, whatever they are, and are read only if they make
 * sense. */
#include "adapters/adapter.h"
#include "adapters/forward.h"
#include "process/process.h"
#include "process/startup.h"
#include "trace/recorder.h"
#include "trace/sampler.h"

#define NAME "torch"

#define EMPTY_WITH(optional)                                                               \
    "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetE" \
    "NS1_10ScalarTypeE" optional
#define EMPTY EMPTY_WITH("St8optionalINS1_12MemoryFormatEE")
#define EMPTY_BEFORE_2_2 EMPTY_WITH("NS1_8optionalINS1_12MemoryFormatEEE")
#define EMPTY_STRIDED                                                            \
    "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorE" \
    "NS1_14DispatchKeySetENS1_10ScalarTypeE"
#define EMPTY_ONEDNN                                                                       \
    "_ZN2at6native12empty_mkldnnEN3c108ArrayRefIlEESt8optionalINS1_10ScalarTypeEES4_INS1_" \
    "6LayoutEE"                                                                            \
    "S4_INS1_6DeviceEES4_IbES4_INS1_12MemoryFormatEE"
#define RESIZE \
    "_ZN2at6native7resize_ERKNS_6TensorEN3c108ArrayRefIlEESt8optionalINS4_12MemoryFormatEE"
#define RESIZE_CUDA                                                          \
    "_ZN2at6native12resize_cuda_ERKNS_6TensorEN3c108ArrayRefIlEESt8optional" \
    "INS4_12MemoryFormatEE"
#define GET_SCALAR_TYPE "aoti_torch_get_dtype"
#define ALLOCATE "_ZN3c109alloc_cpuEm"
#define FREE "_ZN3c108free_cpuEPv"

#define TENSOR_ALIGNMENT 64
#define WIDEST_ELEMENT 16
#define LOWEST_ADDRESS (64 * KIB)

/* In a c10::DispatchKeySet. */
#define KEY_OF_CUDA 2

/* Which words hold what. The first is the address of the result, or the tensor to resize. */
enum {
    WORD_DIMS = 1,
    WORD_RANK = 2,
    WORD_OPTIONAL_SCALAR_TYPE = 3,
    WORD_EMPTY_KEYS = 4,
    WORD_EMPTY_SCALAR_TYPE = 5,
    WORD_STRIDED_KEYS = 6,
    WORD_STRIDED_SCALAR_TYPE = 7
};

/* By c10::ScalarType, whose numbers are fixed by saved models. */
static const tarn_kind KINDS[] = {
    TARN_KIND_U8,        TARN_KIND_I8,         TARN_KIND_I16,  TARN_KIND_I32,
    TARN_KIND_I64,       TARN_KIND_F16,        TARN_KIND_F32,  TARN_KIND_F64,
    [9] = TARN_KIND_C64, TARN_KIND_C128,       TARN_KIND_BOOL, TARN_KIND_QI8,
    TARN_KIND_QU8,       TARN_KIND_QI32,       TARN_KIND_BF16, [23] = TARN_KIND_F8E5M2,
    TARN_KIND_F8E4M3,    [27] = TARN_KIND_U16, TARN_KIND_U32,  TARN_KIND_U64,
};

/* Types */

static bool hooks_are_reached;

static const char *missing_hook(const struct link_map *library)
{
    if (symbols_entry(library, EMPTY) == NULL && symbols_entry(library, EMPTY_BEFORE_2_2) == NULL)
        return "at::detail::empty_generic";
    if (symbols_entry(library, EMPTY_STRIDED) == NULL)
        return "at::detail::empty_strided_generic";
    return NULL;
}

static void note_build(const struct link_map *library)
{
    const char *missing = missing_hook(library);
    bool resizes = symbols_entry(library, RESIZE) && symbols_entry(library, GET_SCALAR_TYPE);
    if (missing != NULL)
        adapter_note(NAME, false, "no known form of %s in %s", missing, library->l_name);
    else if (!LOAD(hooks_are_reached))
        adapter_note(NAME, false, "no call of at::detail::empty_generic reached tarn from %s",
                     library->l_name);
    else
        adapter_note(NAME, true, "%s%s",
                     resizes ? "" : "without the types of resized tensors: ", library->l_name);
}

/* Returns whether the build is recognised. */
static uintptr_t recognise_empty(const struct link_map *library)
{
    STORE(hooks_are_reached, true);
    note_build(library);
    return missing_hook(library) == NULL;
}

/* Returns the function of the stable C interface that tells a tensor's kind, or 0. */
static uintptr_t recognise_resize(const struct link_map *library)
{
    return recognise_empty(library) ? (uintptr_t)symbols_find(library, GET_SCALAR_TYPE) : 0;
}

/* The same for libtorch_cuda, which has that function from a library that it depends on. */
static uintptr_t recognise_resize_cuda(const struct link_map *library)
{
    static struct hook hook = {.symbol = GET_SCALAR_TYPE};
    return (uintptr_t)hook_resolve(&hook, symbols_find(library, RESIZE_CUDA)).function;
}

/* The only way to learn of a build whose calls never come here. */
static void on_module(const struct module *module, const struct link_map *object)
{
    (void)module;
    if (symbols_object_is(object, "libtorch_cpu"))
        note_build(object);
}

ADAPTER_WATCHER(.on_module = on_module);

/* Whether the words hold dims, of a tensor that may be routed or recorded. */
INLINED bool are_wanted(uintptr_t dims, size_t rank, uintptr_t keys)
{
    if (rank - 1 >= TARN_MAX_RANK || dims < LOWEST_ADDRESS || dims % sizeof(int64_t) != 0)
        return false;
    if ((keys & KEY_OF_CUDA) != 0 && recorder_is_enabled())
        return true;
    size_t most = WIDEST_ELEMENT;
    for (size_t axis = 0; axis < rank; axis++)
        most *= ((const size_t *)dims)[axis];
    return !size_is_small(most) || sampler_is_near(most);
}

static bool has_wanted_dims(const struct forward *call, uintptr_t keys)
{
    return are_wanted(call->words[WORD_DIMS], call->words[WORD_RANK], keys);
}

/* Strides only permute a tensor whose storage has the size of its elements; no other is typed. */
static void call_typed(struct forward *call, size_t scalar_type)
{
    struct tarn_type type;
    if (scalar_type < COUNT_OF(KINDS) && KINDS[scalar_type] != TARN_KIND_BYTES &&
        type_init(&type, KINDS[scalar_type], call->words[WORD_RANK],
                  (const int64_t *)call->words[WORD_DIMS]) == TARN_OK)
        adapter_run_typed(&type, forward_call, call);
    else
        forward_call(call);
}

static void make_tensor(struct forward *call, size_t word_of_scalar_type, uintptr_t keys)
{
    if (call->target.build && has_wanted_dims(call, keys))
        call_typed(call, (uint8_t)call->words[word_of_scalar_type]);
    else
        forward_call(call);
}

static void empty(struct forward *call)
{
    make_tensor(call, WORD_EMPTY_SCALAR_TYPE, call->words[WORD_EMPTY_KEYS]);
}

static void empty_strided(struct forward *call)
{
    make_tensor(call, WORD_STRIDED_SCALAR_TYPE, call->words[WORD_STRIDED_KEYS]);
}

/* What to_mkldnn makes is the program's tensor, though oneDNN allocates it. */
static void empty_onednn(struct forward *call)
{
    /* An optional is the value's byte, and then one that says whether there is any. */
    if ((uint8_t)(call->words[WORD_OPTIONAL_SCALAR_TYPE] >> 8) == 1)
        make_tensor(call, WORD_OPTIONAL_SCALAR_TYPE, 0);
    else
        forward_call(call);
}

static void resize_on(struct forward *call, uintptr_t keys)
{
    /* A handle is the address of an at::Tensor, as is the reference that was passed. */
    int32_t (*get_scalar_type)(const void *handle, int32_t *result) = (void *)call->target.build;
    int32_t scalar_type;
    if (get_scalar_type != NULL && has_wanted_dims(call, keys) &&
        get_scalar_type((const void *)call->words[0], &scalar_type) == 0)
        call_typed(call, (size_t)scalar_type);
    else
        forward_call(call);
}

static void resize(struct forward *call)
{
    resize_on(call, 0);
}

static void resize_cuda(struct forward *call)
{
    resize_on(call, KEY_OF_CUDA);
}

#define IS_SMALL(keys) (!are_wanted(w1, w2, keys))
FORWARD_RETURNING_OBJECT(torch_empty, EMPTY, recognise_empty, empty, IS_SMALL(w4))
FORWARD_RETURNING_OBJECT(torch_empty_before_2_2, EMPTY_BEFORE_2_2, recognise_empty, empty,
                         IS_SMALL(w4))
FORWARD_RETURNING_OBJECT(torch_empty_strided, EMPTY_STRIDED, recognise_empty, empty_strided,
                         IS_SMALL(w6))
FORWARD_RETURNING_OBJECT(torch_empty_onednn, EMPTY_ONEDNN, recognise_empty, empty_onednn,
                         IS_SMALL(0))
FORWARD(torch_resize, RESIZE, recognise_resize, resize)
FORWARD(torch_resize_cuda, RESIZE_CUDA, recognise_resize_cuda, resize_cuda)

/* Builds with an allocator of their own */

/* Returns the library's free_cpu if tarn may serve its buffers, or 0. That takes every free to come
 * here, and none of the debugging flags that fill or bind new memory. */
static uintptr_t recognise_allocator(const struct link_map *library)
{
    static const char *const FLAGS[] = {"FLAGS_caffe2_cpu_allocator_do_zero_fill",
                                        "FLAGS_caffe2_cpu_allocator_do_junk_fill",
                                        "FLAGS_caffe2_cpu_numa_enabled"};
    for (size_t index = 0; index < COUNT_OF(FLAGS); index++) {
        const bool *flag = symbols_find(library, FLAGS[index]);
        if (flag != NULL && *flag)
            return 0;
    }
    bool frees_here = symbols_is_replaceable(library, FREE) &&
                      symbols_definer(symbols_first_object(), FREE) == symbols_own_object();
    return frees_here ? (uintptr_t)symbols_find(library, FREE) : 0;
}

/* The alloc_cpu that was seen to bypass malloc. */
static void *bypassing;

static struct hook allocate_hook = {.symbol = ALLOCATE, .on_resolve = recognise_allocator};
static struct hook free_hook = {.symbol = FREE};

NOINLINE void *slow_allocate(size_t size, const void *caller)
{
    struct hook_target target = hook_resolve(&allocate_hook, caller);
    void *(*allocate)(size_t) = target.function;
    void (*release)(void *) = (void *)target.build;
    if (allocate == NULL)
        hook_fail(&allocate_hook);
    if (size_is_small(size) || release == NULL || !startup_ready() || size_is_small(size))
        return allocate(size);

    if (LOAD(bypassing) != allocate) {
        void *own = allocate(size);
        if (own == NULL || process_owns(own, CALL_FREE))
            return own;
        release(own);
        STORE(bypassing, (void *)allocate);
    }
    void *data = process_get(size, TENSOR_ALIGNMENT, false, NULL);
    return data != NULL ? data : allocate(size);
}

/* Of the small tensors of a build with an allocator of its own. */
static uint32_t own_domain;

/* A call that reached malloc has been counted there, and has moved the distance. */
NOINLINE void *allocate_sampled(size_t size, void *(*allocate)(size_t))
{
    size_t distance = sampler_distance;
    void *data = allocate(size);
    if (sampler_distance != distance || !sampler_is_due(size))
        return data;
    if (LOAD(own_domain) == 0)
        STORE(own_domain,
              trace_add_domain(DOMAIN_SMALL_BLOCKS, "PyTorch's allocator", 0, sampler_interval));
    sampler_take(LOAD(own_domain), data, size, type_hint_take(size));
    return data;
}

EXPORT void *torch_allocate(size_t size) __asm__(ALLOCATE);
void *torch_allocate(size_t size)
{
    const void *caller = __builtin_return_address(0);
    void *(*allocate)(size_t) = size_is_small(size) ? hook_peek(&allocate_hook, caller) : NULL;
    if (allocate != NULL && sampler_interval != 0)
        return allocate_sampled(size, allocate);
    return allocate != NULL ? allocate(size) : slow_allocate(size, caller);
}

NOINLINE void slow_free(void *data, const void *caller)
{
    if (LOAD(bypassing) != NULL && process_owns(data, CALL_FREE)) {
        heap_free(&process_heap, data);
        return;
    }
    void (*release)(void *) = hook_resolve(&free_hook, caller).function;
    if (release == NULL)
        hook_fail(&free_hook);
    release(data);
}

EXPORT void torch_free(void *data) __asm__(FREE);
void torch_free(void *data)
{
    const void *caller = __builtin_return_address(0);
    if (LOAD(own_domain) != 0 && sampler_may_hold(data))
        sampler_forget(own_domain, data);
    void (*release)(void *) = pointer_is_foreign(data) ? hook_peek(&free_hook, caller) : NULL;
    if (release != NULL)
        release(data);
    else
        slow_free(data, caller);
}
