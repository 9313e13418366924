/* The command's heap. Running out of memory ends it with one line, so no caller checks. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

_Noreturn void out_of_memory(void);

/* Where a thread goes instead, if its failure must not end the process. */
extern _Thread_local jmp_buf *out_of_memory_escape;

/* Returns zeroed memory, to be freed with free. */
void *must_alloc(size_t count, size_t size);

/* Returns a copy with a NUL after it. */
void *must_copy(const void *data, size_t size);

__attribute__((format(printf, 1, 2))) char *must_format(const char *format, ...);

/* A growing array. It starts zeroed; free its `items`. Growth moves them. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Lengthens the array with zeroed items, if it has fewer than `wanted`. */
#define ARRAY_EXTEND(array, wanted)                                                         \
    ((array).items = array_extend((array).items, &(array).count, &(array).capacity, wanted, \
                                  sizeof(__typeof__(*(array).items))))

/* Yields the address of an item, lengthening the array to hold it. `index` is evaluated repeatedly.
 */
#define ARRAY_AT(array, index)                                                           \
    ((index) < (array).count ? (void)0 : (void)ARRAY_EXTEND(array, (size_t)(index) + 1), \
     &(array).items[index])

/* Appends a zeroed item and yields its address. */
#define ARRAY_PUSH(array) \
    (ARRAY_EXTEND(array, (array).count + 1), &(array).items[(array).count - 1])

#define ARRAY_SORT(array, compare)                                                          \
    ((array).count > 1                                                                      \
         ? qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare) \
         : (void)0)

void *array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size);
