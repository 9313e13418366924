#include "pack/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "format/recording.h"
#include "util/files.h"
#include "util/memory.h"
#include "util/message.h"

static bool is_recording(const char *path)
{
    char start[sizeof RECORDING_MAGIC] = "";
    int fd = open_regular(path, O_RDONLY);
    bool is = fd >= 0 && read(fd, start, sizeof start - 1) > 0 &&
              memcmp(start, RECORDING_MAGIC, sizeof start) == 0;
    if (fd >= 0)
        close(fd);
    return is;
}

/* What output_open is to write in place, or to refuse. /dev/stdout may lead to a regular file. */
static bool is_left_to_output(const char *path)
{
    struct stat status;
    return path == NULL || strcmp(path, "-") == 0 || starts_with(path, "/dev/std") ||
           starts_with(path, "/dev/fd/") || is_recording(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* A link stays, and the file behind it is replaced. */
static char *target_of(const char *path)
{
    char *target = realpath(path, NULL);
    return target != NULL ? target : must_format("%s", path);
}

static int complain(const char *path)
{
    say("cannot write %s: %s", path, strerror(errno));
    return STATUS_FAILED;
}

bool draft_is_possible(const char *path)
{
    if (is_left_to_output(path))
        return true;
    char *target = target_of(path);
    char *folder = path_folder(target);
    bool possible = (access(target, W_OK) == 0 || errno == ENOENT) &&
                    access(folder[0] != '\0' ? folder : "/", W_OK | X_OK) == 0;
    if (!possible)
        complain(path);
    free(folder);
    free(target);
    return possible;
}

static mode_t mode_for(const char *target)
{
    struct stat status;
    if (stat(target, &status) == 0)
        return status.st_mode & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

int draft_write(const char *path, void (*writer)(const void *context, FILE *out),
                const void *context)
{
    if (is_left_to_output(path)) {
        FILE *out = output_open(path);
        if (out == NULL)
            return STATUS_FAILED;
        writer(context, out);
        return output_close(out, path);
    }
    /* A signal waits until the draft has been renamed or removed. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    char *target = target_of(path);
    char *folder = path_folder(target);
    char *draft = must_format("%s/.tarn-XXXXXX", folder);
    int fd = mkostemp(draft, O_CLOEXEC);
    FILE *out = fd >= 0 ? fdopen(fd, "w") : NULL;
    int status = out == NULL ? complain(path) : STATUS_DONE;
    if (out != NULL) {
        fchmod(fd, mode_for(target)); /* not every file system has modes */
        writer(context, out);
        status = output_close(out, path);
    }
    if (status == STATUS_DONE && rename(draft, target) != 0)
        status = complain(path);
    if (status != STATUS_DONE && fd >= 0)
        unlink(draft);
    free(draft);
    free(folder);
    free(target);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}
