#include "util/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "util/files.h"
#include "util/memory.h"

/* `path` changes only while signals are blocked. */
static struct {
    FILE *out;
    char *path;
    char *target;
} temporary;

static void remove_temporary(void)
{
    if (temporary.path != NULL)
        unlink(temporary.path);
}

static void remove_and_die(int number)
{
    remove_temporary();
    raise(number);
}

static void remove_at_any_end(void)
{
    static const int FATAL[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
    static bool is_arranged;
    if (is_arranged)
        return;
    is_arranged = true;
    atexit(remove_temporary);
    struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
    for (size_t index = 0; index < COUNT_OF(FATAL); index++) {
        struct sigaction before;
        if (sigaction(FATAL[index], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(FATAL[index], &action, NULL);
    }
}

static sigset_t block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

FILE *atomic_file_open(const char *target)
{
    remove_at_any_end();
    char *folder = path_folder(target);
    char *path = must_format("%s/.tarn-XXXXXX", folder);
    free(folder);
    sigset_t before = block_signals();
    int fd = mkostemp(path, O_CLOEXEC);
    temporary.path = fd >= 0 ? path : NULL;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (fd < 0) {
        free(path);
        return NULL;
    }
    temporary.target = must_format("%s", target);
    temporary.out = fdopen(fd, "w");
    if (temporary.out == NULL)
        out_of_memory();
    return temporary.out;
}

bool atomic_file_is(const FILE *out)
{
    return out == temporary.out;
}

static bool finish(bool is_whole)
{
    int cause = errno;
    sigset_t before = block_signals();
    bool is_closed = fclose(temporary.out) == 0;
    bool done = is_whole && is_closed && rename(temporary.path, temporary.target) == 0;
    if (is_whole)
        cause = errno;
    if (!done)
        remove_temporary();
    free(temporary.path);
    free(temporary.target);
    temporary.out = NULL;
    temporary.path = temporary.target = NULL;
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return done;
}

bool atomic_file_commit(void)
{
    /* EINVAL: the file system has nothing to sync. */
    return finish(fflush(temporary.out) == 0 && ferror(temporary.out) == 0 &&
                  (fsync(fileno(temporary.out)) == 0 || errno == EINVAL));
}

void atomic_file_discard(void)
{
    finish(false);
}
