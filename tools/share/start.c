#include "share/start.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/share.h"
#include "share/store.h"

#define STORE_NAME "tarn-store"
#define SYS_PIDFD_OPEN 434
#define SYS_CLOSE_RANGE 436
#define PATIENCE NS_PER_SECOND
#define TRIES 50
#define TRY_PAUSE_US 10000

/* So that nobody who looks for the command by its line finds the store. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, STORE_NAME);
    int file = open("/proc/self/cmdline", O_RDONLY);
    char block[4096];
    size_t length = 0;
    for (ssize_t count; (count = read(file, block, sizeof block)) > 0;)
        length += (size_t)count;
    close(file);
    memset(program_invocation_name, 0, length);
    if (length >= sizeof STORE_NAME)
        memcpy(program_invocation_name, STORE_NAME, sizeof STORE_NAME);
}

/* It keeps none of the command's files, nor its folder or its terminal. */
static _Noreturn void become_store(int listener, const char *path)
{
    setsid();
    take_own_name();
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (dup2(listener, STDIN_FILENO) == STDIN_FILENO && syscall(SYS_CLOSE_RANGE, 1U, ~0U, 0) == 0 &&
        chdir("/") == 0 && open("/dev/null", O_WRONLY) == STDOUT_FILENO &&
        dup(STDOUT_FILENO) == STDERR_FILENO)
        store_serve(STDIN_FILENO);
    if (path[0] != '\0')
        unlink(path);
    _exit(0);
}

/* The command must not find a child that it never made. A container's first process inherits all
 * orphans, but wait() passes over a child that has no exit signal. */
static bool spawn(int listener, const char *path)
{
    bool is_init = getpid() == 1;
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0 && (is_init || fork() == 0))
        become_store(listener, path);
    if (child == 0)
        _exit(0);
    if (child > 0 && !is_init)
        waitpid(child, NULL, __WALL);
    return child > 0;
}

static bool start(const char *folder)
{
    struct sockaddr_un address;
    unsigned length = share_address(&address, folder);
    /* A store that was killed has left its socket. */
    if (folder != NULL)
        unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return false;
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    bool is_bound = bind(listener, (struct sockaddr *)&address, length) == 0;
    umask(mask);
    bool is_started =
        is_bound && listen(listener, SOMAXCONN) == 0 && spawn(listener, address.sun_path);
    close(listener);
    return is_started;
}

static bool join(const char *folder)
{
    int socket = share_connect(folder, PATIENCE);
    if (socket < 0)
        return false;
    int self = (int)syscall(SYS_PIDFD_OPEN, getpid(), 0);
    int board = -1;
    struct share_message message = {.kind = SHARE_JOIN};
    bool has_joined = share_send(socket, &message, self) && share_receive(socket, &message, &board);
    if (self >= 0)
        close(self);
    if (board >= 0)
        close(board);
    close(socket);
    return has_joined;
}

static bool join_or_start(const char *folder)
{
    for (int tries = 0; tries < TRIES; tries++) {
        if (join(folder))
            return true;
        /* Another command may be starting a store, or the last one may be leaving. */
        if (errno == ECONNREFUSED || errno == ENOENT ? !start(folder) && errno != EADDRINUSE
                                                     : errno != ECONNRESET && errno != EPIPE)
            return false;
        if (tries != 0)
            usleep(TRY_PAUSE_US);
    }
    return false;
}

bool store_find_or_start(const char *folder)
{
    /* Before Linux 5.9, as the workers need too. */
    if (syscall(SYS_CLOSE_RANGE, ~0U, ~0U, 0) != 0)
        return false;
    if (folder == NULL)
        return join_or_start(NULL);
    /* The lock keeps one command from taking another's new socket for a stale one. */
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return false;
    for (int tries = 0; tries < TRIES && flock(lock, LOCK_EX | LOCK_NB) != 0; tries++)
        usleep(TRY_PAUSE_US);
    bool is_found = join_or_start(folder);
    close(lock);
    return is_found;
}
