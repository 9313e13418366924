/* Routes a few buffers, makes recording hard in the way named, and routes many more. */
#include "victim.h"

static void work(void)
{
    for (unsigned round = 0; round < 100000; round++)
        use_site(round % 8);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (unsigned round = 0; round < 10; round++)
        use_site(round);
    if (is(argv[1], "file-size"))
        set_limit(RLIMIT_FSIZE, 64 * KiB);
    else if (is(argv[1], "descriptors"))
        set_limit(RLIMIT_NOFILE, 3);
    else if (is(argv[1], "moved"))
        CHECK(rename(getenv("TARN_RECORD"), "moved") == 0);
    else
        CHECK(is(argv[1], "nobody") && setgid(65534) == 0 && setuid(65534) == 0);
    work();
    puts("done");
}
