#include "reader/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/files.h"
#include "util/intern.h"
#include "util/log.h"
#include "util/terminal.h"
#include "util/words.h"

struct recording_files {
    ARRAY(char *) paths;
};

static int is_recording_name(const struct dirent *entry)
{
    return ends_with(entry->d_name, RECORDING_SUFFIX);
}

/* Without the suffix, "7" sorts before "7-2". */
static int by_process(const struct dirent **a, const struct dirent **b)
{
    char *first = must_copy((*a)->d_name, strlen((*a)->d_name) - strlen(RECORDING_SUFFIX));
    char *second = must_copy((*b)->d_name, strlen((*b)->d_name) - strlen(RECORDING_SUFFIX));
    int order = strverscmp(first, second);
    free(first);
    free(second);
    return order;
}

/* Adds the folder's recording files, by pid and then in order of exec. Sets errno on failure. */
static bool folder_list(const char *folder, struct recording_files *files)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_recording_name, by_process);
    if (count < 0)
        return false;
    for (int index = 0; index < count; index++) {
        *ARRAY_PUSH(files->paths) = must_format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/",
                                                entries[index]->d_name);
        free(entries[index]);
    }
    free(entries);
    return true;
}

static void recording_files_free(struct recording_files *files)
{
    for (size_t index = 0; index < files->paths.count; index++)
        free(files->paths.items[index]);
    free(files->paths.items);
}

bool folder_holds_recording(const char *folder)
{
    struct recording_files files = {0};
    bool holds = folder_list(folder, &files) && files.paths.count != 0;
    recording_files_free(&files);
    return holds;
}

static bool add_operand(const char *operand, struct recording_files *files)
{
    size_t before = files->paths.count;
    if (folder_list(operand, files)) {
        if (files->paths.count == before)
            log_line("%s holds no recording (no " RECORDING_SUFFIX " file; tarn record makes them)",
                     operand);
    } else if (errno == ENOTDIR) {
        *ARRAY_PUSH(files->paths) = must_format("%s", operand);
    } else {
        log_line("cannot read the recording %s: %s", operand, strerror(errno));
    }
    return files->paths.count != before;
}

static ssize_t read_file(void *context, void *data, size_t size, uint64_t offset)
{
    int fd = *(const int *)context;
    struct stat status;
    if (offset != 0 && fstat(fd, &status) == 0)
        progress_show("reading", offset, (uint64_t)status.st_size);
    return pread(fd, data, size, (off_t)offset);
}

struct visit {
    source_visitor *visitor;
    void *context;
    uint64_t most_events;
    bool is_repeat;
    struct intern seen; /* device and inode: a file that is named twice counts once */
    ARRAY(char *) refusals;
    size_t read;
};

static bool is_new(struct visit *visit, int fd)
{
    struct stat status = {0};
    if (fstat(fd, &status) != 0)
        return true;
    uint64_t identity[] = {status.st_dev, status.st_ino};
    size_t before = intern_count(&visit->seen);
    return intern_add(&visit->seen, identity, sizeof identity) == before;
}

static bool visit_file(struct visit *visit, const char *path)
{
    char cause[256];
    struct text error = TEXT_OVER(cause);
    struct event_source *source = NULL;
    int fd = open_regular(path, O_RDONLY);
    if (fd < 0)
        text_add(&error, "%s", errno == EINVAL ? "not a tarn recording" : strerror(errno));
    else if (is_new(visit, fd))
        source =
            reader_open((struct stream_source){path, read_file, &fd}, visit->most_events, &error);
    if (error.length != 0 && visit->is_repeat)
        log_line("cannot read %s again: %s", path, cause);
    else if (error.length != 0)
        *ARRAY_PUSH(visit->refusals) = must_format("%s: %s", path, cause);

    bool carry_on = true;
    if (source != NULL) {
        visit->read++;
        carry_on = visit->visitor(source, visit->context);
        if (carry_on && !visit->is_repeat && source->damage != NULL)
            log_line("%s: %s", path, source->damage);
        reader_close(source);
        progress_clear();
    }
    if (fd >= 0)
        close(fd);
    return carry_on;
}

bool recording_files_visit(char *const *paths, source_visitor *visitor, void *context,
                           size_t *skipped)
{
    struct visit visit = {.visitor = visitor, .context = context, .most_events = READER_ALL_EVENTS};
    bool going = true;
    for (; going && *paths != NULL; paths++)
        going = visit_file(&visit, *paths);

    for (size_t index = 0; index < visit.refusals.count; index++) {
        if (going && (visit.read != 0 || index == 0))
            log_line("%s%s", visit.read != 0 ? "skipped " : "", visit.refusals.items[index]);
        free(visit.refusals.items[index]);
    }
    if (skipped != NULL)
        *skipped = visit.refusals.count;
    free(visit.refusals.items);
    intern_clear(&visit.seen);
    return going && visit.read != 0;
}

bool recordings_visit(char *const *operands, source_visitor *visitor, void *context,
                      size_t *skipped)
{
    struct recording_files files = {0};
    bool going = true;
    for (; going && *operands != NULL; operands++)
        going = add_operand(*operands, &files);
    *ARRAY_PUSH(files.paths) = NULL;
    going = going && recording_files_visit(files.paths.items, visitor, context, skipped);
    recording_files_free(&files);
    return going;
}

static bool revisit(const struct event_log *log, source_visitor *visitor, void *context)
{
    struct visit visit = {
        .visitor = visitor, .context = context, .most_events = log->events, .is_repeat = true};
    bool done = visit_file(&visit, log->name) && visit.read != 0;
    intern_clear(&visit.seen);
    return done;
}

struct event_log recording_log(const char *path, uint64_t events)
{
    return (struct event_log){path, events, revisit};
}
