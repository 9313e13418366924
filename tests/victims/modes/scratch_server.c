/* Serves requests of varying size, and keeps scratch memory from each of the first, as a BLAS
 * library does. Prints how many MiB are resident. Usage: scratch_server SEED [sparse] */
#include "victim.h"

#define KEPT 6

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);
    bool is_sparse = argc > 2;
    char *weights = filled(5000 * KiB, 1);
    char *kept[KEPT];
    for (size_t request = 0; request < 24; request++) {
        size_t size = (8 * KiB + (size_t)rand_r(&seed) % (4 * KiB)) * KiB;
        char *input = filled(size, 2);
        if (request < KEPT) {
            kept[request] = malloc(size + KiB);
            fill(kept[request], is_sparse ? PAGE : size, 3);
        }
        use(size / 2);
        check_and_free(input, size, 2);
        /* Long enough in all for the recorder to read the kernel's figures. */
        if (is_sparse)
            usleep(100000);
    }
    printf("%zu\n", resident() / MiB);
    for (size_t index = 0; index < KEPT; index++)
        check_and_free(kept[index], PAGE, 3);
    check_and_free(weights, 5000 * KiB, 1);
    return 0;
}
