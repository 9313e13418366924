/* mlockall makes every accessible page resident, so it must not meet a vast mapping; and locked
 * pages cannot be released, so calloc must not count on that. */
#include "victim.h"

static void work(void)
{
    use(BIG);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    for (int round = 0; round < 3; round++) {
        use(6 * MiB);
        malloc_trim(0);
        check_and_free(calloc(1, 6 * MiB), 6 * MiB, 0);
    }
    CHECK(resident() < 128 * MiB);
}

int main(void)
{
    pid_t child = fork_child();
    if (child == 0) {
        work();
        _exit(0);
    }
    /* Watches the child, so that a failure does not take the machine's memory. */
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/statm", child);
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        CHECK(read_field(path, " ", 10) * PAGE < 512 * MiB);
        usleep(1000);
    }
    CHECK(status == 0);
}
