/* NumPy: the kind and dims of arrays, while recording.
 *
 * NumPy exports nothing that carries them. But it fills in a new array before it allocates the
 * data, and needs the array afterwards, so the array's address is in a register or in one of the
 * innermost frames. This looks there for an array that has no data yet and is of exactly the
 * buffer's size. It writes nothing, calls nothing of NumPy's, and has the kernel make every read.
 */
#include <string.h>

#include "adapters/adapter.h"

#define ARRAY_TYPE_NAME "numpy.ndarray"
#define OBJECT_ALIGNMENT 16
#define LOWEST_OBJECT (64 * KIB)
#define MOST_WORDS 1024
#define MOST_CANDIDATES 64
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

static void meet(const struct module *module, const struct link_map *object)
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
    struct python_type type;
    char name[sizeof ARRAY_TYPE_NAME];
    for (int depth = 0; depth < MOST_SUBCLASSES && READ(type, address); depth++) {
        if (sys_copy(name, type.name, sizeof name) &&
            memcmp(name, ARRAY_TYPE_NAME, sizeof name) == 0)
            return true;
        address = type.base;
    }
    return false;
}

static bool read_unfinished_array(uintptr_t address, struct tarn_type *type)
{
    struct array array;
    struct element element;
    int64_t dims[TARN_MAX_RANK];
    if (!READ(array, address) || array.data != 0 || array.base != 0 || array.rank < 1 ||
        array.rank > TARN_MAX_RANK)
        return false;
    size_t rank = (size_t)array.rank;
    return array.strides == array.dims + rank * sizeof *dims && is_array_type(array.type) &&
           sys_copy(dims, array.dims, rank * sizeof *dims) && READ(element, array.element) &&
           (size_t)element.number < COUNT_OF(ELEMENTS) && element.letter != '\0' &&
           ELEMENTS[element.number].letter == element.letter &&
           type_init(type, ELEMENTS[element.number].kind, rank, dims) == TARN_OK;
}

struct candidates {
    uintptr_t addresses[MOST_CANDIDATES];
    size_t count;
};

/* From the innermost frame outwards, as far as there is room. */
static void collect(struct candidates *found, const uintptr_t *start, const struct stack *stack)
{
    const struct placement *numpy = &modules_by_id(frame_module(stack->frames[0]))->placement;
    const uintptr_t *end = (const uintptr_t *)stack->callers_end;
    if (end <= start || end - start > MOST_WORDS)
        return;
    for (const volatile uintptr_t *at = start; at < end && found->count < MOST_CANDIDATES; at++) {
        uintptr_t word = *at;
        if ((uintptr_t)at - (uintptr_t)stack < sizeof *stack || word % OBJECT_ALIGNMENT != 0 ||
            word < LOWEST_OBJECT || word >> FRAME_ADDRESS_BITS != 0 ||
            (word >= numpy->start && word < numpy->end) ||
            (word >= (uintptr_t)start && word < (uintptr_t)end))
            continue;
        size_t index = 0;
        while (index < found->count && found->addresses[index] != word)
            index++;
        found->addresses[index] = word;
        found->count += index == found->count;
    }
}

/* Its frame lies below every saved register, and its own leftovers are not searched. */
__attribute__((noinline)) static bool search(const struct stack *stack, size_t size,
                                             struct tarn_type *type)
{
    struct candidates candidates = {.count = 0};
    collect(&candidates, __builtin_dwarf_cfa(), stack);
    size_t matches = 0;
    for (size_t index = 0; index < candidates.count; index++) {
        struct tarn_type found;
        if (read_unfinished_array(candidates.addresses[index], &found) && found.size == size) {
            *type = found;
            matches++;
        }
    }
    /* A second match is another thread's array, and there is no telling which. */
    return matches == 1;
}

static bool find_type(const struct stack *stack, size_t size, struct tarn_type *type)
{
    uint32_t numpy = LOAD(numpy_module);
    if (numpy == 0 || frame_module(stack->frames[0]) != numpy)
        return false;
    /* Saves all registers in this frame, which the volatile keeps from a tail call. */
    __builtin_unwind_init();
    volatile bool found = search(stack, size, type);
    return found;
}

ADAPTER_WATCHER(.meet = meet, .find_type = find_type);
