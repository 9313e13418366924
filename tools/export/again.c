#include "export/again.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/files.h"
#include "util/message.h"

struct rereading {
    int fd;
    FILE *out;
};

static ssize_t read_while_writing(void *context, void *data, size_t size, uint64_t offset)
{
    const struct rereading *rereading = context;
    return offset != 0 && ferror(rereading->out) ? 0
                                                 : pread(rereading->fd, data, size, (off_t)offset);
}

static bool read_file_again(struct analysis *analysis, const char *path, FILE *out)
{
    char cause[256];
    struct text error = TEXT_OVER(cause);
    struct rereading rereading = {open_regular(path, O_RDONLY), out};
    if (rereading.fd < 0) {
        say("cannot read %s a second time: %s", path, strerror(errno));
        return false;
    }
    struct reader *reader =
        reader_open((struct source){path, read_while_writing, &rereading}, &error);
    if (reader == NULL) {
        say("cannot read %s a second time: %s", path, cause);
    } else {
        analysis_add(analysis, reader);
        reader_close(reader);
    }
    close(rereading.fd);
    return error.length == 0;
}

bool read_again(struct analysis *analysis, struct observer observer, FILE *out)
{
    analysis->observer = observer;
    size_t count = analysis->processes.count;
    for (size_t index = 0; index < count && !ferror(out); index++)
        if (!read_file_again(analysis, analysis->processes.items[index].file, out))
            return false;
    return true;
}

const struct frame *frame_of_site(const struct analysis *analysis, size_t number)
{
    static const struct frame LATE = {.name = "(recorded during the export)"};
    const struct frame *frame = analysis->sites.all.items[number]->named_after;
    return frame != NULL ? frame : &LATE;
}
