/* Loads weights, prints how many MiB are resident, then serves requests that keep a result until
 * the next. Usage: small_server WEIGHT_KIB [sparse] */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    size_t weight_size = (size_t)strtol(argv[1], NULL, 10) * KiB;
    char *weights = filled(weight_size, 1);
    char *cache = argc > 2 ? calloc(1, 96 * MiB) : NULL;
    printf("%zu\n", resident() / MiB);

    char *result = NULL;
    for (int request = 0; request < 8; request++) {
        char *first = filled(24 * MiB, 2);
        char *second = filled(16 * MiB, 3);
        check_and_free(first, 24 * MiB, 2);
        free(result);
        result = filled(MiB, 4);
        check_and_free(second, 16 * MiB, 3);
    }
    free(cache);
    check_and_free(weights, weight_size, 1);
    return 0;
}
