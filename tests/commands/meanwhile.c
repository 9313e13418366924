/* Preloaded: runs the command in MEANWHILE once, when tarn has opened its first recording to read
 * it whole. Before that, it reads the header twice to learn its container. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    static int headers;
    headers += offset == 0;
    const char *command = offset == 0 && headers == 3 ? getenv("MEANWHILE") : NULL;
    unsetenv("LD_PRELOAD");
    /* NOLINTNEXTLINE(cert-env33-c): the test gives the command. */
    if (command != NULL && system(command) != 0)
        abort();
    return syscall(SYS_pread64, fd, data, size, offset);
}

ssize_t pread64(int fd, void *data, size_t size, off_t offset) __attribute__((alias("pread")));
