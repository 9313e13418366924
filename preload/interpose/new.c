/* Every form of operator new and delete. Like the C++ library's, they call malloc and free by name.
 *
 * They hand over to the real operators in two cases. C cannot throw or run a new_handler, so a
 * failed request goes there. And if the program replaces any form, all of them do, since the
 * standard has the other forms call the replacement. */
#include <stdlib.h>

#include "os/log.h"
#include "os/symbols.h"
#include "process/fast_path.h"

/* X(mangled name, aligned, nothrow) */
#define NEW_FORMS(X)                                  \
    X(_Znwm, false, false)                            \
    X(_Znam, false, false)                            \
    X(_ZnwmRKSt9nothrow_t, false, true)               \
    X(_ZnamRKSt9nothrow_t, false, true)               \
    X(_ZnwmSt11align_val_t, true, false)              \
    X(_ZnamSt11align_val_t, true, false)              \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true, true) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true, true)

#define DELETE_FORMS(X)                    \
    X(_ZdlPv)                              \
    X(_ZdaPv)                              \
    X(_ZdlPvm)                             \
    X(_ZdaPvm)                             \
    X(_ZdlPvRKSt9nothrow_t)                \
    X(_ZdaPvRKSt9nothrow_t)                \
    X(_ZdlPvSt11align_val_t)               \
    X(_ZdaPvSt11align_val_t)               \
    X(_ZdlPvmSt11align_val_t)              \
    X(_ZdaPvmSt11align_val_t)              \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

/* No form has more than three arguments, all in integer registers, so one signature can carry any
 * of them: what a form does not take is passed along unread. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *data, size_t second, size_t third);

#define AS_ENUM(name, ...) FORM##name,
#define AS_STRING(name, ...) #name,
enum form {
    NEW_FORMS(AS_ENUM) DELETE_FORMS(AS_ENUM) FORM_COUNT
};
static const char *const FORM_NAMES[] = {NEW_FORMS(AS_STRING) DELETE_FORMS(AS_STRING)};

static enum {
    UNKNOWN,
    DIRECT, /* standard, and no other malloc or free stands in front of tarn's */
    STANDARD,
    REPLACED
} operators;
static void *forward_to[FORM_COUNT];

/* An allocator's operators are passed over: they would take the buffers away from tarn, and could
 * not free its pointers. */
static const struct link_map *real_definer(const struct link_map *object, enum form form)
{
    while ((object = symbols_definer(object, FORM_NAMES[form])) != NULL &&
           object != symbols_first_object() && symbols_entry(object, "malloc") != NULL)
        object = object->l_next;
    return object;
}

static bool is_standard_library(const struct link_map *object)
{
    return symbols_object_is(object, "libstdc++") || symbols_object_is(object, "libc++");
}

/* Runs before the program can open libraries, or at its first new if that comes sooner. */
__attribute__((constructor)) static void find_operators(void)
{
    if (LOAD(operators) != UNKNOWN)
        return;
    bool replaced = false;
    for (enum form form = 0; form < FORM_COUNT; form++) {
        const struct link_map *first = real_definer(symbols_first_object(), form);
        const struct link_map *next = real_definer(symbols_own_object()->l_next, form);
        replaced |= first != NULL && !is_standard_library(first);
        forward_to[form] = next != NULL ? symbols_find(next, FORM_NAMES[form]) : NULL;
    }
    bool is_first = symbols_definer(symbols_first_object(), "malloc") == symbols_own_object() &&
                    symbols_definer(symbols_first_object(), "free") == symbols_own_object();
    STORE(operators, replaced ? REPLACED : is_first ? DIRECT : STANDARD);
}

static void *forwarding_target(enum form form)
{
    if (!LIKELY(LOAD(operators) != UNKNOWN))
        find_operators();
    return LOAD(operators) == REPLACED ? forward_to[form] : NULL;
}

struct search {
    enum form form;
    new_function *found;
};

static void search_all_objects(void *context)
{
    struct search *search = context;
    for (const struct link_map *object = symbols_own_object()->l_next;
         (object = real_definer(object, search->form)) != NULL; object = object->l_next) {
        if (search->found == NULL || is_standard_library(object))
            search->found = symbols_find(object, FORM_NAMES[search->form]);
        if (is_standard_library(object))
            return;
    }
}

/* The C++ library may have been opened since, and RTLD_LOCAL. */
__attribute__((noinline)) static void *fail(enum form form, bool nothrow, size_t size,
                                            size_t second)
{
    struct search search = {.form = form};
    symbols_with_loader_lock(search_all_objects, &search);
    if (search.found == NULL && !nothrow)
        die("operator new found no memory for %zu bytes, and no C++ library to throw from", size);
    return search.found != NULL ? search.found(size, second, second) : NULL;
}

NOINLINE void *allocate(size_t size, size_t second, size_t third, enum form form, bool aligned,
                        bool nothrow)
{
    new_function *target = forwarding_target(form);
    if (target != NULL)
        return target(size, second, third);
    void *data = NULL;
    if (!aligned)
        data = malloc(max_size(size, 1));
    else if (posix_memalign(&data, max_size(second, sizeof data), max_size(size, 1)) != 0)
        data = NULL;
    return data != NULL ? data : fail(form, nothrow, size, second);
}

NOINLINE void deallocate(void *data, size_t second, size_t third, enum form form)
{
    delete_function *target = forwarding_target(form);
    if (target != NULL)
        target(data, second, third);
    else
        free(data);
}

#define IS_DIRECT LIKELY(LOAD(operators) == DIRECT)

#define DEFINE_NEW(name, aligned, nothrow)                                         \
    EXPORT new_function name;                                                      \
    void *name(size_t size, size_t second, size_t third)                           \
    {                                                                              \
        void *block = !(aligned) && IS_DIRECT ? fast_path_take_block(size) : NULL; \
        return LIKELY(block != NULL)                                               \
                   ? block                                                         \
                   : allocate(size, second, third, FORM##name, aligned, nothrow);  \
    }

#define DEFINE_DELETE(name)                                                           \
    EXPORT delete_function name;                                                      \
    void name(void *data, size_t second, size_t third)                                \
    {                                                                                 \
        if (!LIKELY(IS_DIRECT && pointer_is_foreign(data) && small_cache_give(data))) \
            deallocate(data, second, third, FORM##name);                              \
    }

NEW_FORMS(DEFINE_NEW)
DELETE_FORMS(DEFINE_DELETE)
