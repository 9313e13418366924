/* A very big buffer has to move. It keeps its contents without being resident twice, its old place
 * serves again, and advice that it was given does not reach a later owner of its new place. */
#include "victim.h"

#define SIZE (130 * MiB + 100)
#define STRIDE (256 * KiB)

static char *later;

static void read_later(void)
{
    for (size_t at = 0; at < 2 * SIZE; at += 8 * MiB)
        CHECK(later[at] == 1);
}

static void grow(bool is_advised)
{
    char *buffer = calloc(1, SIZE), *neighbour = malloc(4 * SIZE);
    CHECK(buffer != NULL && neighbour != NULL);
    for (size_t at = 0; at < SIZE; at += STRIDE)
        buffer[at] = (char)(1 + at / STRIDE % 100);
    buffer[SIZE - 1] = 7;
    if (is_advised && under_tarn())
        CHECK(madvise(buffer, SIZE, MADV_DONTFORK) == 0);

    size_t before = resident();
    buffer = realloc(buffer, 2 * SIZE);
    CHECK(buffer != NULL && buffer[SIZE - 1] == 7 && resident() < before + 8 * MiB);
    for (size_t at = 0; at < SIZE; at += STRIDE)
        CHECK(buffer[at] == (char)(1 + at / STRIDE % 100) && buffer[at + 1] == 0);

    char *old_place = calloc(1, SIZE);
    for (size_t at = 0; at < SIZE; at += STRIDE)
        CHECK(old_place[at]++ == 0);
    free(buffer);
    later = malloc(2 * SIZE);
    touch(later, 2 * SIZE, 8 * MiB);
    in_child(read_later);
    free(later);
    free(old_place);
    free(neighbour);
}

int main(void)
{
    grow(false);
    grow(true);
    grow(false);
}
