/* Limits its own address space or data size once it is running, as Python's resource.setrlimit
 * does. A vast reservation would leave it nothing. */
#include "victim.h"

static void *work(void *unused)
{
    use(BIG);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    char *kept = filled(BIG, 1);
    set_limit(is(argv[1], "data") ? RLIMIT_DATA : RLIMIT_AS, 1400 * MiB);
    CHECK(map(256 * MiB) != NULL);
    join(start_thread(work, NULL));
    touch(malloc(256 * MiB), 1, 1);
    CHECK(malloc(2 * GiB) == NULL);
    check_and_free(kept, BIG, 1);
}
