#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/folder.h"
#include "util/atomic_file.h"
#include "util/files.h"
#include "util/log.h"
#include "util/memory.h"
#include "util/words.h"

#define MOST_LINKS 40

/* Headers from before Linux 5.8 lack it. */
#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

static bool is_stdout(const char *path)
{
    return path == NULL || strcmp(path, "-") == 0;
}

static bool is_recording(const char *path)
{
    char magic[sizeof RECORDING_MAGIC - 1];
    int fd = open_regular(path, O_RDONLY);
    if (fd < 0)
        return false;
    bool whole = read(fd, magic, sizeof magic) == sizeof magic;
    close(fd);
    return whole && memcmp(magic, RECORDING_MAGIC, sizeof magic) == 0;
}

static int log_write_error(const char *path)
{
    log_line("cannot write %s: %s", is_stdout(path) ? "the output" : path, strerror(errno));
    return STATUS_FAILED;
}

/* A link stays, and the file behind it is replaced, or made. */
static char *target_of(const char *path)
{
    char *target = must_format("%s", path);
    char next[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(target, next, sizeof next - 1);
        if (length <= 0)
            break;
        next[length] = '\0';
        char *folder = path_folder(target);
        free(target);
        target = next[0] == '/' ? must_format("%s", next) : must_format("%s/%s", folder, next);
        free(folder);
    }
    return target;
}

/* The files that lie beside those of the processes have no signature of their own. */
static bool is_kept_by_recording(const char *path)
{
    char *target = target_of(path);
    char *folder = path_folder(target);
    const char *name = path_name(target);
    bool is_kept = (strcmp(name, CONTROL_FILE) == 0 || strcmp(name, NAMES_FILE) == 0) &&
                   folder_holds_recording(folder);
    free(folder);
    free(target);
    return is_kept;
}

static bool has_writable_folder(const char *path)
{
    char *target = target_of(path);
    char *folder = path_folder(target);
    bool is_writable = access(folder, W_OK | X_OK) == 0;
    free(folder);
    free(target);
    return is_writable;
}

/* As a container's single-file volume is. */
static bool is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/* A descriptor's name, such as /dev/stdout, may lead to a regular file. */
static bool is_replaceable(const char *path, const struct stat *status)
{
    return S_ISREG(status->st_mode) && !starts_with(path, "/dev/std") &&
           !starts_with(path, "/dev/fd/") && !starts_with(path, "/proc/self/fd/") &&
           !is_mount_point(path) && has_writable_folder(path);
}

bool output_is_possible(const char *path)
{
    if (is_stdout(path))
        return true;
    if (is_recording(path) || is_kept_by_recording(path)) {
        log_line("%s is %sa recording, and is never overwritten (choose another name with -o)",
                 path, is_recording(path) ? "" : "part of ");
        return false;
    }
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        errno = EISDIR;
    else if (exists ? access(path, W_OK) == 0
                    : errno == ENOENT && path[0] != '\0' && has_writable_folder(path))
        return true;
    log_write_error(path);
    return false;
}

/* The temporary file gets the old file's owner and mode, as far as the user and the file system
 * allow. */
static FILE *open_replacement(const char *path, const struct stat *old)
{
    char *target = target_of(path);
    FILE *out = atomic_file_open(target);
    free(target);
    if (out == NULL)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    if (old != NULL && fchown(fileno(out), old->st_uid, old->st_gid) != 0)
        errno = 0;
    fchmod(fileno(out), old != NULL ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    return out;
}

FILE *output_open(const char *path)
{
    if (is_stdout(path))
        return stdout;
    if (!output_is_possible(path))
        return NULL;
    struct stat status;
    const struct stat *old = stat(path, &status) == 0 ? &status : NULL;
    FILE *out =
        old == NULL || is_replaceable(path, old) ? open_replacement(path, old) : fopen(path, "we");
    if (out == NULL)
        log_write_error(path);
    return out;
}

int output_close(FILE *out, const char *path)
{
    if (atomic_file_is(out))
        return atomic_file_commit() ? STATUS_DONE : log_write_error(path);
    bool failed = ferror(out) != 0;
    return fclose(out) == 0 && !failed ? STATUS_DONE : log_write_error(path);
}

int output_abandon(FILE *out)
{
    if (atomic_file_is(out))
        atomic_file_discard();
    else
        fclose(out);
    return STATUS_FAILED;
}
