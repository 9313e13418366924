/* Opened with RTLD_DEEPBIND, this calls glibc's own free, on blocks that glibc got from tarn's
 * malloc. */
#include "victim.h"
#include <wchar.h>

static void with_size(size_t size)
{
    char *text, *line = NULL;
    size_t capacity = 0;
    CHECK(asprintf(&text, "%*s", (int)size, "") == (int)size);
    check_and_free(strdup(text), size, ' ');
    check_and_free(realloc(strndup(text, size), 2 * size), size, ' ');

    FILE *stream = fmemopen(text, size, "r");
    CHECK(getline(&line, &capacity, stream) == (ssize_t)size && fclose(stream) == 0);
    check_and_free(line, size, ' ');

    stream = open_memstream(&line, &capacity);
    CHECK(fputs(text, stream) >= 0 && fclose(stream) == 0);
    check_and_free(line, size, ' ');

    wchar_t *wide = calloc(size + 1, sizeof *wide);
    free(wcsdup(wmemset(wide, L'x', size)));
    free(wide);
    free(text);
}

void free_what_libc_allocates(void)
{
    with_size(SMALL);
    with_size(BIG);
}

/* glibc's reallocarray jumps to realloc, so the call seems to come from here and not from libc. */
void free_what_reallocarray_allocates(void)
{
    char *array = fill(reallocarray(NULL, BIG, 1), BIG, 1);
    check_and_free(reallocarray(array, BIG, 2), BIG, 1);
}

char *allocate_for_host(void)
{
    return filled(BIG, 7);
}
