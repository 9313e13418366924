/* The parent routes two buffers and one child routes three, in the way named. The child's last
 * buffer stays live. */
#include "victim.h"
#include <spawn.h>
#include <sys/syscall.h>

static char *again[] = {"/proc/self/exe", "child", NULL};

static NOINLINE void child_work(void)
{
    use(BIG);
    use(BIG);
    filled(BIG, 3);
}

static void end_child(const char *way)
{
    if (is(way, "exit"))
        exit(0);
    if (is(way, "kill"))
        raise(SIGKILL);
    if (is(way, "exec"))
        execl("/bin/true", "true", NULL);
    _exit(is(way, "exec"));
}

static pid_t start_child(const char *way)
{
    pid_t child = -1;
    if (is(way, "posix_spawn")) {
        CHECK(posix_spawn(&child, again[0], NULL, NULL, again, environ) == 0);
    } else if (is(way, "vfork")) {
        if ((child = vfork()) == 0) {
            execv(again[0], again);
            _exit(1);
        }
    } else {
        /* The first two run no fork handlers. */
        child = is(way, "_Fork")   ? _Fork()
                : is(way, "clone") ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                                   : fork_child();
        if (child == 0) {
            CHECK(!is(way, "daemon") || daemon(0, 1) == 0);
            alarm(30);
            child_work();
            end_child(way);
        }
    }
    return child;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (is(argv[1], "child")) {
        child_work();
        return 0;
    }
    char *kept = filled(BIG, 1);
    CHECK(chdir("/") == 0);
    CHECK(reap(start_child(argv[1])) == (is(argv[1], "kill") ? 128 + SIGKILL : 0));
    check_and_free(kept, BIG, 1);
    use(BIG);
}
