#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/recording.h"
#include "util/files.h"
#include "util/message.h"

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

FILE *output_open(const char *path)
{
    if (is_stdout(path))
        return stdout;
    if (is_recording(path)) {
        say("%s is a recording, and is never overwritten (choose another name with -o)", path);
        return NULL;
    }
    FILE *out = fopen(path, "we");
    if (out == NULL)
        say("cannot write %s: %s", path, strerror(errno));
    return out;
}

int output_close(FILE *out, const char *path)
{
    bool failed = ferror(out) != 0;
    if (fclose(out) == 0 && !failed)
        return STATUS_DONE;
    say("cannot write %s: %s", is_stdout(path) ? "the output" : path, strerror(errno));
    return STATUS_FAILED;
}
