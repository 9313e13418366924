/* NumPy: the kind and dims of arrays, while recording.
 *
 * NumPy exports nothing that carries them. But it fills in a new array before it allocates the
 * data, and needs the array afterwards, so the array's address is in a register or in one of the
 * innermost frames. This looks there for an array that has no data yet and is of the size that was
 * asked for. It writes nothing, calls nothing of NumPy's, and has the kernel make every read. */
#include <string.h>

#include "adapters/adapter.h"
#include "adapters/python_objects.h"
#include "process/fast_path.h"
#include "stack/python/layout.h"

#define ARRAY_TYPE_NAME "numpy.ndarray"
#define OBJECT_ALIGNMENT 16
#define LOWEST_OBJECT (64 * KIB)
#define LEAST_SIZE 128 /* tracemalloc's own records, made at the same moment, are smaller */
#define MOST_WORDS 1024
#define MOST_CALLERS 512
#define MOST_COPIES 24
#define MOST_SUBCLASSES 8

/* What follows an object's header, which ends with its type. The same in NumPy 1 and 2. */
struct array {
    uintptr_t type, data;
    int rank;
    uintptr_t dims, strides, base, element;
};

struct element {
    uintptr_t type, scalar_type;
    char family, letter, byte_order, flags;
    int number;
};

struct python_type {
    uintptr_t type, count, name, other[28], base;
};

/* By NumPy's type number. */
static const struct {
    char letter;
    tarn_kind kind;
} ELEMENTS[] = {
    {'?', TARN_KIND_BOOL},       {'b', TARN_KIND_I8},         {'B', TARN_KIND_U8},
    {'h', TARN_KIND_I16},        {'H', TARN_KIND_U16},        {'i', TARN_KIND_I32},
    {'I', TARN_KIND_U32},        {'l', TARN_KIND_I64},        {'L', TARN_KIND_U64},
    {'q', TARN_KIND_I64},        {'Q', TARN_KIND_U64},        {'f', TARN_KIND_F32},
    {'d', TARN_KIND_F64},        [14] = {'F', TARN_KIND_C64}, {'D', TARN_KIND_C128},
    [23] = {'e', TARN_KIND_F16},
};

static uint32_t numpy_module; /* its id; 0 until met */
static size_t type_offset;    /* in any object */

static void on_module(const struct module *module, const struct link_map *object)
{
    if (!symbols_object_is(object, "_multiarray_umath."))
        return;
    /* As in _multiarray_umath.cpython-314t-x86_64-linux-gnu.so, without the GIL. */
    const char *slash = strrchr(object->l_name, '/');
    bool free_threaded = strstr(slash != NULL ? slash : object->l_name, "t-") != NULL;
    STORE(type_offset, free_threaded ? 24 : 8);
    uintptr_t word;
    if (!sys_copy(&word, (uintptr_t)&type_offset, sizeof word)) {
        adapter_note("numpy", false, "arrays cannot be read, as process_vm_readv is refused");
        return;
    }
    STORE(numpy_module, module->id);
    adapter_note("numpy", true, "%s", module->path);
}

#define READ(variable, object) sys_copy(&(variable), (object) + type_offset, sizeof(variable))

static bool is_array_type(uintptr_t address)
{
    static uintptr_t plain_array_type; /* Python never closes an extension */
    struct python_type type;
    char name[sizeof ARRAY_TYPE_NAME];
    for (int depth = 0; depth < MOST_SUBCLASSES && address != 0; depth++) {
        if (address == LOAD(plain_array_type))
            return true;
        if (!READ(type, address))
            return false;
        if (sys_copy(name, type.name, sizeof name) &&
            memcmp(name, ARRAY_TYPE_NAME, sizeof name) == 0)
            STORE(plain_array_type, address);
        else
            address = type.base;
    }
    return false;
}

static bool read_unfinished_array(uintptr_t address, struct array *array)
{
    return address % OBJECT_ALIGNMENT == 0 && address >= LOWEST_OBJECT &&
           address >> FRAME_ADDRESS_BITS == 0 && READ(*array, address) && array->data == 0 &&
           array->base == 0 &&
           array->strides == array->dims + (size_t)array->rank * sizeof(int64_t) &&
           is_array_type(array->type);
}

static bool read_type(const struct array *array, struct tarn_type *type)
{
    struct element element;
    int64_t dims[TARN_MAX_RANK];
    size_t rank = (size_t)array->rank;
    return rank - 1 < TARN_MAX_RANK && sys_copy(dims, array->dims, rank * sizeof *dims) &&
           READ(element, array->element) && (size_t)element.number < COUNT_OF(ELEMENTS) &&
           element.letter != '\0' && ELEMENTS[element.number].letter == element.letter &&
           type_init(type, ELEMENTS[element.number].kind, rank, dims) == TARN_OK;
}

/* The words that held an unfinished array when a caller was first seen. The same code keeps it in
 * the same word each time, so only these need reading again. Constant once it has its key. */
struct caller {
    uint64_t key;
    size_t count;
    uint16_t words[MOST_COPIES];
};

static struct caller callers[MOST_CALLERS];
static size_t caller_count;

/* The count of words tells apart the ways through tarn, whose own frames are not in the stack. */
static uint64_t key_of(const struct stack *stack, size_t count)
{
    uint64_t key = count;
    size_t end = min_size(stack->count, stack->first_caller + STACK_CALLER_FRAMES);
    for (size_t index = 0; index < end; index++)
        key = scramble(key ^ stack->frames[index]);
    return key | 1;
}

static const struct caller *find_caller(const struct stack *stack, const uintptr_t *words,
                                        size_t count, bool is_buffer)
{
    uint64_t key = key_of(stack, count);
    size_t known = LOAD(caller_count);
    for (size_t index = 0; index < min_size(known, MOST_CALLERS); index++) {
        if (LOAD(callers[index].key) == key)
            return &callers[index];
    }
    /* Samples come from many more places, and must leave room for those of buffers. */
    if (!is_buffer && known >= MOST_CALLERS / 2)
        return NULL;
    size_t place = __atomic_fetch_add(&caller_count, 1, __ATOMIC_ACQ_REL);
    if (place >= MOST_CALLERS)
        return NULL;
    struct caller *caller = &callers[place];
    for (size_t index = 0; index < count && caller->count < MOST_COPIES; index++) {
        struct array array;
        bool is_in_backtrace = (uintptr_t)&words[index] - (uintptr_t)stack < sizeof *stack;
        if (!is_in_backtrace && read_unfinished_array(words[index], &array))
            caller->words[caller->count++] = (uint16_t)index;
    }
    STORE(caller->key, key);
    return caller;
}

static bool is_block_for(size_t size, size_t wanted)
{
    size_t padded = wanted + PYTHON_DEBUG_PADDING;
    return size == wanted || size == padded || size == python_objects_mimalloc_size(wanted) ||
           size == python_objects_mimalloc_size(padded);
}

/* Its frame lies below every saved register. */
__attribute__((noinline)) static bool search(const struct stack *stack, size_t size,
                                             struct tarn_type *type)
{
    const uintptr_t *words = __builtin_dwarf_cfa();
    size_t count =
        min_size(excess(stack->callers_end, (uintptr_t)words) / sizeof *words, MOST_WORDS);
    const struct caller *caller = find_caller(stack, words, count, !size_is_small(size));
    uintptr_t match = 0;
    for (size_t index = 0; caller != NULL && index < caller->count; index++) {
        uintptr_t address = caller->words[index] < count ? words[caller->words[index]] : 0;
        struct array array;
        struct tarn_type found;
        if (address == match || !read_unfinished_array(address, &array) ||
            !read_type(&array, &found) || !is_block_for(size, found.size))
            continue;
        /* A second match is another thread's array, and there is no telling which. */
        if (match != 0)
            return false;
        match = address;
        *type = found;
    }
    return match != 0;
}

static bool find_type(const struct stack *stack, size_t size, struct tarn_type *type)
{
    uint32_t numpy = LOAD(numpy_module);
    if (numpy == 0 || size < LEAST_SIZE || stack->first_caller >= stack->count ||
        frame_module(stack->frames[stack->first_caller]) != numpy)
        return false;
    /* Saves all registers in this frame, which the volatile keeps from a tail call. */
    __builtin_unwind_init();
    volatile bool found = search(stack, size, type);
    return found;
}

ADAPTER_WATCHER(.on_module = on_module, .find_type = find_type);
