/* Python counts threads right after fork, and warns if there is more than one. */
#include "victim.h"

static void alone(void)
{
    CHECK(thread_count() == 1);
}

int main(void)
{
    for (int round = 0; round < 20; round++) {
        leave_idle_memory();
        pid_t child = fork_child();
        alone();
        if (child == 0)
            _exit(0);
        CHECK(reap(child) == 0);
    }
}
