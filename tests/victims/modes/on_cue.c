/* Keeps one buffer from the start. For each number on its input it uses that many buffers, and
 * answers with a line. */
#include "victim.h"

static NOINLINE char *load_weights(void)
{
    return filled(3 * MiB, 1);
}

int main(void)
{
    char *weights = load_weights();
    for (long count; scanf("%ld", &count) == 1;) {
        for (long index = 0; index < count; index++) {
            void *volatile buffer = malloc(BIG);
            free(buffer);
        }
        puts("done");
        fflush(stdout);
    }
    return !holds(weights, 3 * MiB, 1);
}
