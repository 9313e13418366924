/* Forks from two threads while others allocate. Each child frees what it inherits, allocates from
 * new sites and forks again. */
#include "victim.h"

static char *inherited;

static void grandchild(void)
{
    use_site(4000);
}

static void child(void)
{
    check_and_free(realloc(inherited, 2 * BIG), BIG, 1);
    for (unsigned site = 1000; site < 1020; site++)
        use_site(site);
    in_child(grandchild);
}

static void *fork_often(void *unused)
{
    for (int round = 0; round < 8; round++) {
        leave_idle_memory();
        in_child(child);
    }
    return unused;
}

int main(void)
{
    struct crowd crowd;
    inherited = filled(BIG, 1);
    start_crowd(&crowd);
    pthread_t other = start_thread(fork_often, NULL);
    fork_often(NULL);
    join(other);
    stop_crowd(&crowd);
    check_and_free(inherited, BIG, 1);
}
