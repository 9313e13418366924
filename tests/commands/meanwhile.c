/* Preloaded: runs the command in MEANWHILE once, when tarn has opened its first recording. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    const char *command = getenv("MEANWHILE");
    unsetenv("LD_PRELOAD");
    /* NOLINTNEXTLINE(cert-env33-c): the test gives the command. */
    if (command != NULL && system(command) != 0)
        abort();
    unsetenv("MEANWHILE");
    return syscall(SYS_pread64, fd, data, size, offset);
}

ssize_t pread64(int fd, void *data, size_t size, off_t offset) __attribute__((alias("pread")));
