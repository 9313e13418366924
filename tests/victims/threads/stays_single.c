/* A program that holds no idle memory to speak of has no thread but its own. */
#include "victim.h"

int main(void)
{
    char *weights = filled(16 * MiB, 1);
    for (int round = 0; round < 20; round++) {
        use(BIG);
        CHECK(thread_count() == 1);
    }
    free(weights);
    malloc_trim(0);
    WAIT_UNTIL(thread_count() == 1);
}
