/* Idle memory is still there after a while, and no thread waits for it. */
#include "victim.h"

int main(void)
{
    use(16 * MiB);
    usleep(100000);
    CHECK(resident() >= 16 * MiB && thread_count() == 1);
}
