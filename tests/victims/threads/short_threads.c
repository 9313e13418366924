/* Thousands of threads leave nothing behind, although their key destructor allocates and frees in
 * every round, after any clean-up of the allocator's own. */
#include "victim.h"

static pthread_key_t key;
static __thread int rounds;

static void keep_a_buffer(void)
{
    CHECK(pthread_setspecific(key, fill(malloc(BIG), SMALL, 1)) == 0);
}

static void destroy(void *buffer)
{
    check_and_free(buffer, SMALL, 1);
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        keep_a_buffer();
}

static void *work(void *unused)
{
    keep_a_buffer();
    return unused;
}

static void run_threads(int count)
{
    while (count--)
        join(start_thread(work, NULL));
}

int main(void)
{
    use(BIG);
    CHECK(pthread_key_create(&key, destroy) == 0);
    run_threads(100);
    size_t before = resident();
    run_threads(2000);
    CHECK(resident() < before + 3 * MiB);
}
