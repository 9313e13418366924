/* Replaces buffers of mixed sizes too fast to fill them, which earns a private cache, and yet
 * touches every page of its spares in time. Now and then it keeps a small one, which a far larger
 * spare could serve. Prints its peak in MiB. */
#include "victim.h"

int main(void)
{
    static char *live[8];
    unsigned seed = 1;
    leave_idle_memory();
    for (size_t step = 0; step < 1000000; step++) {
        size_t size = MiB + (size_t)rand_r(&seed) % 16 * (MiB / 4);
        char **slot = &live[(size_t)rand_r(&seed) % COUNT(live)];
        free(*slot);
        if (step % 5000 == 0)
            filled(600 * KiB, 1);
        *slot = malloc(size);
        (*slot)[(size_t)rand_r(&seed) % size] = 1;
    }
    printf("%zu\n", read_field("/proc/self/status", "VmHWM:", 10) / 1024);
}
