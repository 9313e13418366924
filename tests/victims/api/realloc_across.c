/* realloc and reallocarray between every two sizes, from blocks of every origin, keep all usable
 * bytes that fit and leave the neighbour alone. */
#include "victim.h"

static char *from_origin(int origin, size_t size)
{
    if (origin == 0)
        return malloc(size);
    if (origin == 1)
        return memalign(64 * KiB, size);
    /* What libc allocates is never routed, however big. */
    char *text = filled(size, 'x');
    char *copy = strndup(text, size - 1);
    free(text);
    return copy;
}

int main(void)
{
    const size_t sizes[] = {1, 5000, 64 * KiB - 1, 64 * KiB, BIG + 1, 2 * MiB + 5};
    for (int origin = 0; origin < 3; origin++) {
        for (size_t pair = 0; pair < COUNT(sizes) * COUNT(sizes); pair++) {
            size_t from = sizes[pair / COUNT(sizes)], to = sizes[pair % COUNT(sizes)];
            char *buffer = from_origin(origin, from), *neighbour = filled(BIG, 0xee);
            size_t usable = malloc_usable_size(buffer);
            fill(buffer, usable, (int)pair + 1);
            buffer = pair % 2 ? realloc(buffer, to) : reallocarray(buffer, to, 1);
            CHECK(aligned(buffer, to < 16 ? 1 : 16) && malloc_usable_size(buffer) >= to);
            CHECK(holds(buffer, usable < to ? usable : to, (int)pair + 1));
            free(fill(buffer, to, 0));
            check_and_free(neighbour, BIG, 0xee);
        }
    }
}
