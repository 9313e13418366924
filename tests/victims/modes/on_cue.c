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
    for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
        for (long count = strtol(line, NULL, 10); count > 0; count--) {
            void *volatile buffer = malloc(BIG);
            free(buffer);
        }
        puts("done");
        fflush(stdout);
    }
    return !holds(weights, 3 * MiB, 1);
}
