/* Closes every descriptor and opens its own files under the same numbers. Nothing may read, write,
 * seek, map or close them. */
#include "victim.h"
#include <sys/stat.h>

enum {
    FIRST = 3,
    LAST = 64
};

static void work(void)
{
    for (unsigned site = 0; site < 10000; site++)
        use_site(site);
    leave_idle_memory();
}

int main(void)
{
    use_site(1);
    closefrom(FIRST);
    for (int fd = FIRST; fd <= LAST; fd++) {
        CHECK(open("own", O_RDWR | O_CREAT, 0600) == fd);
        CHECK(pwrite(fd, "xxxxxxxx", 8, 0) == 8);
    }
    work();
    in_child(work);
    for (int fd = FIRST; fd <= LAST; fd++) {
        char text[16];
        CHECK(read(fd, text, sizeof text) == 8 && holds(text, 8, 'x'));
    }
}
