/* Gets and frees one size so many times, from a few sites. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (unsigned long left = strtoul(argv[1], NULL, 10); left > 0; left--)
        use_site(left % 8);
    puts("done");
}
