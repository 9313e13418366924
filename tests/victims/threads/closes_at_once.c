/* While memory is idle, a closed file is closed: its lock can be taken again at once. */
#include <fcntl.h>
#include <sys/file.h>

#include "victim.h"

int main(void)
{
    /* A high number, since kernels before 6.12 copy the lowest 64 even into an empty table. */
    leave_idle_memory();
    for (int round = 0; round < 8000; round++) {
        int low = open("lock", O_RDWR | O_CREAT, 0600);
        int file = fcntl(low, F_DUPFD, 200);
        close(low);
        CHECK(flock(file, LOCK_EX | LOCK_NB) == 0);
        usleep(50);
        close(file);
    }
    return 0;
}
