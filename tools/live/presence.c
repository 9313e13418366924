#include "live/presence.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/recording.h"
#include "live/fields.h"
#include "live/interposer.h"
#include "live/maps.h"
#include "util/files.h"
#include "util/words.h"

static bool is_switched_on(const char *recording)
{
    struct contents contents;
    char *folder = path_folder(recording);
    struct slice state = read_in(folder, CONTROL_FILE, &contents);
    free(folder);
    return state.length != 0 && state.data[0] == CONTROL_STARTED;
}

/* The path starts at this process's root if the file can be reached from there, and else at the top
 * of the other's mounts. Both may name some file, so the inode decides. */
static char *reach(uint64_t pid, const char *path, uint64_t inode)
{
    char *ways[] = {must_format("%s", path), must_format("/proc/%lu/root%s", pid, path)};
    char *found = NULL;
    for (size_t index = 0; index < COUNT_OF(ways); index++) {
        struct stat status;
        if (found == NULL && stat(ways[index], &status) == 0 && status.st_ino == inode &&
            is_switched_on(ways[index]))
            found = ways[index];
        else
            free(ways[index]);
    }
    return found;
}

static void take_line(struct presence *presence, uint64_t pid, const struct maps_line *line)
{
    presence->is_preloaded |= is_interposer(line->path);
    if (starts_with(line->path, "/SYSV00000000") && line->size == (uint64_t)getpagesize())
        *ARRAY_PUSH(presence->pages) = line->start;
    else if (presence->recording == NULL && ends_with(line->path, RECORDING_SUFFIX))
        presence->recording = reach(pid, line->path, line->inode);
}

struct presence presence_of(uint64_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%lu/maps", pid);
    FILE *file = fopen(path, "re");
    struct presence presence = {.error = file == NULL ? errno : 0};
    if (file == NULL)
        return presence;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        struct maps_line parsed;
        if (maps_parse_line(line, &parsed) && parsed.path[0] == '/')
            take_line(&presence, pid, &parsed);
    }
    free(line);
    fclose(file);
    if (!presence.is_preloaded) {
        free(presence.recording);
        presence.recording = NULL;
    }
    return presence;
}

void presence_free(struct presence *presence)
{
    free(presence->pages.items);
    free(presence->recording);
}
