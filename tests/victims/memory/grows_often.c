/* A very big buffer has to move hundreds of times. Its pages must go on moving: a copy would leave
 * out this page of zeros, which the program has made resident. */
#include "victim.h"

#define SIZE (128 * MiB)

int main(void)
{
    for (int round = 0; round < 300; round++) {
        char *buffer = malloc(SIZE), *neighbour = malloc(SIZE);
        unsigned char is_resident;
        buffer[0] = 0;
        buffer[PAGE] = 7;
        char *moved = realloc(buffer, 3 * SIZE);
        CHECK(mincore(moved, PAGE, &is_resident) == 0 && (is_resident & 1) != 0);
        CHECK(moved[PAGE] == 7);
        free(neighbour);
        free(moved);
        malloc_trim(0);
    }
}
