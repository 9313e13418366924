#include "util/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

_Thread_local jmp_buf *out_of_memory_escape;

void out_of_memory(void)
{
    if (out_of_memory_escape != NULL)
        longjmp(*out_of_memory_escape, 1);
    fputs("tarn: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *must_alloc(size_t count, size_t size)
{
    void *data = calloc(max_size(count, 1), size);
    if (data == NULL)
        out_of_memory();
    return data;
}

void *must_copy(const void *data, size_t size)
{
    return memcpy(must_alloc(size + 1, 1), data, size);
}

char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

void *array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *count)
        return items;
    if (wanted > *capacity) {
        *capacity = max_size(wanted, 2 * *capacity);
        items = reallocarray(items, *capacity, item_size);
        if (items == NULL)
            out_of_memory();
    }
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
