/* Loads weights between temporaries, then serves requests through four like layers, and checks
 * every buffer. Usage: layered_server REQUESTS [same|surprises|varied|rising] [SEED] */
#include "victim.h"

#define LAYERS 4

static void serve(size_t unit, bool with_surprise)
{
    char *activation = filled(3 * unit, 1);
    for (int layer = 0; layer < LAYERS; layer++) {
        char *wide = filled(9 * unit, 2);
        char *narrow = filled(2 * unit, 3);
        check_and_free(wide, 9 * unit, 2);
        if (with_surprise && layer == 1)
            check_and_free(filled(777 * KiB, 6), 777 * KiB, 6);
        char *wider = filled(11 * unit, 4);
        check_and_free(activation, 3 * unit, 1);
        activation = filled(3 * unit, 1);
        check_and_free(narrow, 2 * unit, 3);
        check_and_free(wider, 11 * unit, 4);
    }
    check_and_free(filled(unit / 2, 5), unit / 2, 5);
    check_and_free(activation, 3 * unit, 1);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    size_t requests = strtoul(argv[1], NULL, 10);
    const char *way = argc > 2 ? argv[2] : "same";
    unsigned seed = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1;
    bool surprises = is(way, "surprises");

    char *extra = surprises ? filled(333 * KiB, 7) : NULL;
    char *weights[LAYERS];
    for (size_t layer = 0; layer < LAYERS; layer++) {
        char *file = filled((1500 + layer) * KiB, 8);
        weights[layer] = filled((3000 + layer) * KiB, 9);
        check_and_free(file, (1500 + layer) * KiB, 8);
    }
    for (size_t request = 0; request < requests; request++) {
        size_t unit = MiB;
        if (is(way, "varied") && request != seed % requests)
            unit = (200 + (size_t)rand_r(&seed) % 800) * KiB;
        else if (is(way, "rising"))
            unit = (request + 1) * 200 * KiB;
        else if (surprises && request == 5)
            unit = 300 * KiB;
        serve(unit, surprises && request == 2);
    }
    for (size_t layer = 0; layer < LAYERS; layer++)
        check_and_free(weights[layer], (3000 + layer) * KiB, 9);
    free(extra);
    puts("served");
    return 0;
}
