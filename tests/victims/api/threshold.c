/* Allocates one byte less than the size given, that size, and one byte more. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t threshold = strtoul(argv[1], NULL, 10);
    for (size_t size = threshold - 1; size <= threshold + 1; size++)
        use(size);
}
