#include "live/retention.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arith.h"
#include "format/bell.h"
#include "format/recording.h"
#include "live/history.h"
#include "live/reading_file.h"
#include "util/files.h"
#include "util/log.h"
#include "util/words.h"

#define MOST_ENDED 32
#define MOST_ENDED_WINDOWS 4
#define MOST_EARLIER 4
#define DIGITS "0123456789"

/* By how long each is kept. */
enum outcome {
    OUTCOME_ENDED,
    OUTCOME_KILLED, /* tarn record too, as when the kernel kills a whole container */
    OUTCOME_OOM,
    OUTCOME_COUNT
};

static const char *const OUTCOME_SUFFIXES[OUTCOME_COUNT] = {"-ended", "-killed", "-oom"};

/* ---- What is tarn's ---- */

/* Other programs use these names too, so a file must also start as tarn starts it. */
#define HISTORY_START "{\"version\":*,\"start\":*,\"points\":\\[*"
#define READING_START "{\"time\":*\"version\":*,\"container\":{*"

static const struct {
    const char *name, *start;
} OTHER_FILES[] = {{CONTROL_FILE, "[01]*"},
                   {NAMES_FILE, "{*\"format\":*\"tarn names\"*"},
                   {HISTORY_FILE ".new", HISTORY_START},
                   {HISTORY_FILE, HISTORY_START}};

/* It may be compressed. A draft is empty if its writer was killed early. */
static bool is_ours(const char *folder, const char *name, const char *start)
{
    char *path = must_format("%s/%s", folder, name);
    int descriptor = open_regular(path, O_RDONLY | O_NOFOLLOW);
    free(path);
    if (descriptor < 0)
        return false;
    gzFile file = gzdopen(descriptor, "r");
    if (file == NULL)
        out_of_memory();
    char head[256] = "";
    int length = gzread(file, head, sizeof head - 1);
    gzclose(file);
    return fnmatch(start, head, 0) == 0 || (length == 0 && ends_with(name, ".new"));
}

/* The type bits of the entry itself, or 0 if there is none. */
static mode_t type_of(const char *folder, const char *name)
{
    char *path = must_format("%s/%s", folder, name);
    struct stat status;
    mode_t type = lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
    free(path);
    return type;
}

const char *retention_obstacle(const char *folder)
{
    for (size_t index = 0; index < COUNT_OF(OTHER_FILES); index++) {
        const char *name = OTHER_FILES[index].name;
        if (starts_with(name, HISTORY_FILE) && type_of(folder, name) != 0 &&
            !is_ours(folder, name, HISTORY_START))
            return name;
    }
    static const char *const FOLDERS[] = {READINGS_FOLDER, EARLIER_FOLDER};
    for (size_t index = 0; index < COUNT_OF(FOLDERS); index++) {
        mode_t type = type_of(folder, FOLDERS[index]);
        if (type != 0 && !S_ISDIR(type))
            return FOLDERS[index];
    }
    return NULL;
}

/* ---- The processes' files ---- */

struct file {
    char *name;
    uint64_t bytes;
    struct timespec changed;
    bool is_live, has_exited;
};

struct files {
    ARRAY(struct file) all;
};

bool is_process_file_name(const char *name)
{
    const char *rest = name + strspn(name, DIGITS);
    if (rest[0] == '-' && isdigit((unsigned char)rest[1]))
        rest += 1 + strspn(rest + 1, DIGITS);
    return isdigit((unsigned char)name[0]) && strcmp(rest, RECORDING_SUFFIX) == 0;
}

static bool is_locked(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* On an overlay, a mapping does not keep the writer's lock. In doubt, the answer is yes. */
static bool is_mapped_by(uint32_t pid, const char *name)
{
    char *path = must_format("/proc/%u/maps", pid);
    FILE *maps = fopen(path, "re");
    bool is_mapped = maps == NULL && errno != ENOENT && errno != ESRCH;
    free(path);
    char *ending = must_format("/%s\n", name);
    char *line = NULL;
    for (size_t room = 0; maps != NULL && !is_mapped && getline(&line, &room, maps) > 0;)
        is_mapped = ends_with(line, ending);
    if (maps != NULL)
        fclose(maps);
    free(line);
    free(ending);
    return is_mapped;
}

static void add_file(struct files *files, const char *folder, const char *name)
{
    char *path = must_format("%s/%s", folder, name);
    int file = open_regular(path, O_RDONLY | O_NOFOLLOW);
    free(path);
    if (file < 0)
        return;
    struct recording_header header;
    struct stat status;
    if (read(file, &header, sizeof header) == sizeof header && fstat(file, &status) == 0 &&
        memcmp(header.magic, RECORDING_MAGIC, sizeof header.magic) == 0)
        *ARRAY_PUSH(files->all) =
            (struct file){must_format("%s", name), (uint64_t)status.st_blocks * 512, status.st_mtim,
                          is_locked(file) || is_mapped_by(header.pid, name),
                          (header.flags & RECORDING_EXITED) != 0};
    close(file);
}

static struct files files_in(const char *folder)
{
    struct files files = {0};
    DIR *list = opendir(folder);
    for (struct dirent *entry; list != NULL && (entry = readdir(list)) != NULL;)
        if (is_process_file_name(entry->d_name))
            add_file(&files, folder, entry->d_name);
    if (list != NULL)
        closedir(list);
    return files;
}

static void files_free(struct files *files)
{
    for (size_t index = 0; index < files->all.count; index++)
        free(files->all.items[index].name);
    free(files->all.items);
}

/* `act` is link, rename or drop. */
static bool apply(int (*act)(const char *, const char *), const char *from, const char *to,
                  const char *name)
{
    char *source = must_format("%s/%s", from, name);
    char *target = must_format("%s/%s", to, name);
    bool done = act(source, target) == 0 || errno == ENOENT;
    free(source);
    free(target);
    return done;
}

static int drop(const char *path, const char *unused)
{
    (void)unused;
    return unlink(path);
}

static int newest_first(const void *a, const void *b)
{
    struct timespec first = ((const struct file *)a)->changed;
    struct timespec second = ((const struct file *)b)->changed;
    if (first.tv_sec != second.tv_sec)
        return first.tv_sec > second.tv_sec ? -1 : 1;
    return (first.tv_nsec < second.tv_nsec) - (first.tv_nsec > second.tv_nsec);
}

static void drop_ended_in(const char *folder, uint64_t window)
{
    struct files files = files_in(folder);
    ARRAY_SORT(files.all, newest_first);
    uint64_t bytes = 0;
    for (size_t index = 0, ended = 0; index < files.all.count; index++) {
        const struct file *file = &files.all.items[index];
        bytes += file->is_live ? 0 : file->bytes;
        if (!file->is_live && (++ended > MOST_ENDED || bytes / MOST_ENDED_WINDOWS > window))
            apply(drop, folder, "", file->name);
    }
    files_free(&files);
}

/* Another user's processes write into a folder that has a link to this run's control file. */
static bool is_guest_folder(int folder, const char *name)
{
    char *path = must_format("%s/" CONTROL_FILE, name);
    struct stat entry;
    struct stat its;
    struct stat own;
    bool is_guest = fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
                    S_ISDIR(entry.st_mode) &&
                    fstatat(folder, path, &its, AT_SYMLINK_NOFOLLOW) == 0 &&
                    fstatat(folder, CONTROL_FILE, &own, AT_SYMLINK_NOFOLLOW) == 0 &&
                    its.st_dev == own.st_dev && its.st_ino == own.st_ino;
    free(path);
    return is_guest;
}

void retention_drop_ended(const char *folder, uint64_t window)
{
    drop_ended_in(folder, window);
    DIR *list = opendir(folder);
    for (struct dirent *entry; list != NULL && (entry = readdir(list)) != NULL;) {
        if (!starts_with(entry->d_name, GUEST_PREFIX) ||
            !is_guest_folder(dirfd(list), entry->d_name))
            continue;
        char *path = must_format("%s/%s", folder, entry->d_name);
        drop_ended_in(path, window);
        free(path);
    }
    if (list != NULL)
        closedir(list);
}

/* ---- Earlier recordings ---- */

static void apply_to_readings(int (*act)(const char *, const char *), const char *folder,
                              const char *target)
{
    char *from = must_format("%s/" READINGS_FOLDER, folder);
    char *to = must_format("%s/" READINGS_FOLDER, target);
    DIR *list = S_ISDIR(type_of(folder, READINGS_FOLDER)) ? opendir(from) : NULL;
    if (list != NULL && act != drop)
        mkdir(to, 0700);
    for (struct dirent *entry; list != NULL && (entry = readdir(list)) != NULL;) {
        const char *rest = entry->d_name + strspn(entry->d_name, DIGITS);
        if (rest != entry->d_name &&
            patterns_match(READING_SUFFIX " " READING_SUFFIX ".new", rest) &&
            is_ours(from, entry->d_name, READING_START))
            apply(act, from, to, entry->d_name);
    }
    if (list != NULL)
        closedir(list);
    if (act != link)
        rmdir(from);
    free(from);
    free(to);
}

/* The history goes last, so that a move that is cut short is taken up again. */
static bool apply_to_run(int (*act)(const char *, const char *), const char *folder,
                         const char *target)
{
    struct files files = files_in(folder);
    bool done = true;
    for (size_t index = 0; index < files.all.count; index++)
        done = done && apply(act, folder, target, files.all.items[index].name);
    files_free(&files);
    apply_to_readings(act, folder, target);
    for (size_t index = 0; index < COUNT_OF(OTHER_FILES); index++)
        if (is_ours(folder, OTHER_FILES[index].name, OTHER_FILES[index].start))
            done = done && apply(act, folder, target, OTHER_FILES[index].name);
    return done;
}

void retention_drop_empty_run(const char *folder)
{
    struct files files = files_in(folder);
    if (files.all.count == 0) {
        apply_to_readings(drop, folder, "");
        apply(drop, folder, "", CONTROL_FILE);
        if (is_ours(folder, HISTORY_FILE, HISTORY_START))
            apply(drop, folder, "", HISTORY_FILE);
    }
    files_free(&files);
}

struct earlier {
    uint64_t number;
    enum outcome outcome;
};

static char *path_of(const char *folder, struct earlier earlier)
{
    return must_format("%s/" EARLIER_FOLDER "/%lu%s", folder, earlier.number,
                       OUTCOME_SUFFIXES[earlier.outcome]);
}

static int first_to_go(const void *a, const void *b)
{
    const struct earlier *first = a;
    const struct earlier *second = b;
    if (first->outcome != second->outcome)
        return first->outcome < second->outcome ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

/* Makes room for one more, and returns its new folder; or NULL, with errno. */
static char *add_earlier(const char *folder, enum outcome outcome)
{
    char *path = must_format("%s/" EARLIER_FOLDER, folder);
    if (mkdir(path, 0700) != 0 && errno == EEXIST && !S_ISDIR(type_of(folder, EARLIER_FOLDER))) {
        free(path);
        errno = ENOTDIR;
        return NULL;
    }
    DIR *list = opendir(path);
    ARRAY(struct earlier) all = {0};
    struct earlier added = {1, outcome};
    for (struct dirent *entry; list != NULL && (entry = readdir(list)) != NULL;) {
        char *suffix;
        struct earlier one = {strtoull(entry->d_name, &suffix, 10), 0};
        while (one.outcome < OUTCOME_COUNT && strcmp(suffix, OUTCOME_SUFFIXES[one.outcome]) != 0)
            one.outcome++;
        if (one.outcome == OUTCOME_COUNT || !S_ISDIR(type_of(path, entry->d_name)))
            continue;
        added.number = max_size(added.number, one.number + 1);
        /* One that was dropped stays behind if somebody has put a file there. */
        char *history = must_format("%s/%s/" HISTORY_FILE, path, entry->d_name);
        if (access(history, F_OK) == 0)
            *ARRAY_PUSH(all) = one;
        free(history);
    }
    if (list != NULL)
        closedir(list);
    free(path);
    ARRAY_SORT(all, first_to_go);
    for (size_t index = 0; index + MOST_EARLIER <= all.count; index++) {
        path = path_of(folder, all.items[index]);
        apply_to_run(drop, path, "");
        rmdir(path);
        free(path);
    }
    free(all.items);
    path = path_of(folder, added);
    if (mkdir(path, 0700) == 0)
        return path;
    free(path);
    return NULL;
}

static bool is_victim(const struct file *file)
{
    return !file->is_live && !file->has_exited;
}

void retention_keep_kill(const char *folder)
{
    struct files files = files_in(folder);
    bool has_victim = false;
    for (size_t index = 0; index < files.all.count; index++)
        has_victim |= is_victim(&files.all.items[index]);
    char *target = has_victim ? add_earlier(folder, OUTCOME_OOM) : NULL;
    if (target != NULL && apply(link, folder, target, HISTORY_FILE)) {
        ARRAY_SORT(files.all, newest_first);
        for (size_t index = 0, count = 0; index < files.all.count && count < MOST_ENDED; index++)
            if (is_victim(&files.all.items[index]))
                count += apply(link, folder, target, files.all.items[index].name);
        apply_to_readings(link, folder, target);
        log_line("kept the recording of an OOM kill in %s", target);
    } else if (target != NULL) {
        log_line("cannot keep the recording of an OOM kill in %s: %s", target, strerror(errno));
        rmdir(target);
    }
    free(target);
    files_free(&files);
}

enum set_aside retention_set_aside(const char *folder)
{
    if (!is_ours(folder, HISTORY_FILE, HISTORY_START))
        return SET_ASIDE_NO_WINDOW;
    char *path = must_format("%s/" BELL_FILE, folder);
    int bell = open_regular(path, O_RDONLY | O_NOFOLLOW);
    free(path);
    bool is_in_use = bell >= 0 && is_locked(bell);
    if (bell >= 0)
        close(bell);
    struct files files = files_in(folder);
    for (size_t index = 0; index < files.all.count; index++)
        is_in_use |= files.all.items[index].is_live;
    files_free(&files);
    if (is_in_use)
        return SET_ASIDE_IN_USE;

    char *target = add_earlier(folder, bell >= 0 ? OUTCOME_KILLED : OUTCOME_ENDED);
    bool done = target != NULL && apply(drop, folder, "", BELL_FILE) &&
                apply_to_run(rename, folder, target);
    if (done)
        log_line("moved the last run's recording to %s", target);
    free(target);
    return done ? SET_ASIDE_DONE : SET_ASIDE_FAILED;
}
