#include "cli/launch/launch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/plan_file.h"
#include "share/start.h"
#include "util/files.h"
#include "util/memory.h"

/* Returns the error that writing would meet, or 0. It leaves the file as it is. */
static int write_error(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return EISDIR;
        return access(path, W_OK) == 0 ? 0 : errno;
    }
    if (errno != ENOENT)
        return errno;
    char *folder = path_folder(path);
    int error = access(folder, W_OK | X_OK) == 0 ? 0 : errno;
    free(folder);
    return error;
}

static void set_origin(void)
{
    char folder[PATH_MAX];
    char origin[PATH_MAX + ORIGIN_TOKEN_LENGTH + 1];
    struct text text = TEXT_OVER(origin);
    uint64_t nonce;
    if (getentropy(&nonce, sizeof nonce) != 0)
        nonce = (uint64_t)getpid();
    origin_compose(&text, nonce, getcwd(folder, sizeof folder) != NULL ? folder : ".");
    if (setenv(ORIGIN_VARIABLE, origin, 1) != 0)
        out_of_memory();
}

/* Without a store the command still runs, unless the folder that was named is of no use. */
static bool prepare_sharing(void)
{
    struct options options = OPTION_DEFAULTS;
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++) {
        const char *value = getenv(row->variable);
        char cause[256];
        struct text error = TEXT_OVER(cause);
        if (value != NULL)
            option_set(&options, row, value, &error);
    }
    char folder[PATH_MAX];
    bool has_folder = options.share_dir != NULL;
    if (!options_share(&options) || ((!has_folder || realpath(options.share_dir, folder) != NULL) &&
                                     store_find_or_start(has_folder ? folder : NULL)))
        return true;
    if (!has_folder || errno == ENOSYS || errno == EPERM || errno == EAGAIN)
        return true; /* the interposer says why */
    log_line("cannot share through %s: %s", options.share_dir, strerror(errno));
    return false;
}

bool launch_prepare(const struct arguments *arguments)
{
    const struct options *options = &arguments->options;
    struct plan plan;
    if (options->plan != NULL && !plan_file_read(options->plan, &plan))
        return false;
    int error = options->stats != NULL ? write_error(options->stats) : 0;
    if (error != 0) {
        log_line("cannot write the stats to %s: %s", options->stats, strerror(error));
        return false;
    }
    if (!preload_interposer())
        return false;

    for (size_t row = 0; row < COMMAND_MAX_SETTINGS; row++)
        if (arguments->settings[row] != NULL &&
            setenv(OPTION_TABLE[row].variable, arguments->settings[row], 1) != 0)
            out_of_memory();
    set_origin();
    return prepare_sharing();
}

int launch_exec(char **command)
{
    preload_check(command[0]);
    execvp(command[0], command);
    int error = errno;
    bool is_path = strchr(command[0], '/') != NULL;
    if (error != ENOENT) {
        log_line("cannot run %s: %s", command[0], strerror(error));
        return STATUS_CANNOT_RUN;
    }
    if (is_path && access(command[0], F_OK) == 0)
        log_line("cannot run %s: its interpreter is missing", command[0]);
    else
        log_line("%s: command not found", command[0]);
    return STATUS_NOT_FOUND;
}
