/* One bug of a native operator, chosen by name. */
#include <signal.h>

#include "victim.h"

static NOINLINE char *make_output(size_t size)
{
    return fill(malloc(size), size, 1);
}

static NOINLINE void drop_output(char *buffer)
{
    free(buffer);
    opaque(0);
}

/* The access is the function's first instruction. */
static NOINLINE void write_byte(volatile char *at)
{
    *at = 2;
}

static NOINLINE void allocate_and_leave(int number)
{
    (void)number;
    drop_output(make_output(BIG));
    _exit(0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t size = is(argv[1], "padding") ? BIG + 3 : BIG + 16;
    char *buffer = make_output(size);
    if (is(argv[1], "overrun") || is(argv[1], "padding"))
        write_byte(buffer + size);
    if (is(argv[1], "handled"))
        signal(SIGSEGV, allocate_and_leave);
    if (is(argv[1], "null") || is(argv[1], "handled"))
        write_byte((char *)opaque(8));
    if (is(argv[1], "signal"))
        raise(SIGSEGV);
    drop_output(buffer);
    for (int other = 0; other < 100; other++)
        use(size);
    if (is(argv[1], "after-free"))
        write_byte(buffer + 100);
    if (is(argv[1], "double-free"))
        free(buffer);
    return 0;
}
