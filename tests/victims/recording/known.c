/* Routes 12 buffers, with 4,000,000 bytes live at the peak and 1,000,000 at the end, and then ends
 * in the way named. */
#include "victim.h"

static NOINLINE char *load_weights(void)
{
    return fill(malloc(1000000), 1000000, 1);
}

static NOINLINE void serve_request(size_t size)
{
    free(fill(malloc(size), size, 2));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    char *weights = load_weights();
    serve_request(3000000);
    for (int request = 0; request < 10; request++) {
        serve_request(500000);
        use(SMALL);
    }
    CHECK(holds(weights, 1000000, 1));
    set_limit(RLIMIT_CORE, 0);
    if (is(argv[1], "_exit"))
        _exit(3);
    if (is(argv[1], "kill"))
        raise(SIGKILL);
    if (is(argv[1], "abort"))
        abort();
    return 0;
}
