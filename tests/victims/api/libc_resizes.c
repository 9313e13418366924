/* libc reallocates and frees buffers that the program got for it, and the other way round. */
#include "victim.h"
#include <argz.h>

int main(void)
{
    char *text = filled(4 * BIG, 'x');
    FILE *input = fmemopen(text, 4 * BIG, "r");
    size_t capacity = BIG;
    char *line = malloc(capacity);
    CHECK(getline(&line, &capacity, input) == (ssize_t)(4 * BIG) && fclose(input) == 0);
    CHECK(malloc_usable_size(line) >= capacity);
    check_and_free(line, 4 * BIG, 'x');

    /* Deleting the only entry frees the vector. */
    size_t length = 4 * BIG;
    text[length - 1] = '\0';
    argz_delete(&text, &length, text);
    CHECK(text == NULL);

    FILE *output = open_memstream(&text, &length);
    CHECK(fprintf(output, "%*s", (int)BIG, "") == (int)BIG && fclose(output) == 0);
    check_and_free(realloc(text, 2 * BIG), BIG, ' ');
}
