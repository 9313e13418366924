/* tarn start and tarn stop: switch a running recording through its folder's control file. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "format/recording.h"
#include "util/files.h"
#include "util/memory.h"

/* The processes have the file mapped, so it is never truncated or replaced. */
static int set_state(const char *folder, char state)
{
    char *path = must_format("%s/" CONTROL_FILE, folder);
    int fd = open_regular(path, O_RDWR | O_NOFOLLOW);
    int status = STATUS_FAILED;
    char before = 0;
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR && errno != EINVAL)
        log_line("cannot open %s: %s", path, strerror(errno));
    else if (fd < 0 || pread(fd, &before, 1, 0) != 1 ||
             (before != CONTROL_STARTED && before != CONTROL_STOPPED))
        log_line("%s is not a recording's folder: it has no control file of tarn's", folder);
    else if (pwrite(fd, &state, 1, 0) != 1)
        log_line("cannot write %s: %s", path, strerror(errno));
    else
        status = STATUS_DONE;
    if (fd >= 0)
        close(fd);
    free(path);
    return status;
}

static int start(const struct arguments *arguments)
{
    return set_state(arguments->operands[0], CONTROL_STARTED);
}

static int stop(const struct arguments *arguments)
{
    return set_state(arguments->operands[0], CONTROL_STOPPED);
}

const struct command START_COMMAND = {
    .name = "start",
    .summary = "start or resume recording in a running command",
    .usage = "DIR",
    .description = "Starts recording in every process that records into the folder. Each first\n"
                   "writes down the buffers that are live.\n",
    .example = "  tarn record --paused -o rec -- python serve.py &\n"
               "  tarn start rec\n",
    .operand = "a recording's folder",
    .max_operands = 1,
    .main = start,
};

const struct command STOP_COMMAND = {
    .name = "stop",
    .summary = "pause recording in a running command",
    .usage = "DIR",
    .description = "Pauses recording in every process that records into the folder. They run on.\n",
    .example = "  tarn stop rec\n"
               "  tarn report rec\n",
    .operand = "a recording's folder",
    .max_operands = 1,
    .main = stop,
};
