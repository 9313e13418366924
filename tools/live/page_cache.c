#include "live/page_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "util/files.h"

#define LEAST_SIZE MIB
#define MOST_OPENED 256
#define MOST_DESCRIPTORS 256 /* a server's many others are sockets */

/* So many runs of so many pages are looked at, spread over the file. */
#define PROBES 128
#define PROBE_PAGES 32

void page_cache_note_open_files(struct intern *opened, uint64_t pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%lu/fd", pid);
    DIR *folder = opendir(path);
    struct dirent *entry;
    for (size_t count = 0; folder != NULL && count < MOST_DESCRIPTORS &&
                           intern_count(opened) < MOST_OPENED && (entry = readdir(folder)) != NULL;
         count++) {
        struct stat status;
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, path, sizeof path);
        if (length > 0 && path[0] == '/' &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_size >= (off_t)LEAST_SIZE)
            intern_add(opened, path, (size_t)length);
    }
    if (folder != NULL)
        closedir(folder);
}

/* Of a file that the caller neither owns nor may write, mincore says that every page is in memory,
 * even one far past its end. */
static bool is_told_truly(int file, size_t size)
{
    unsigned char state = 1;
    char *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, (off_t)align_up(size, GIB));
    if (page != MAP_FAILED) {
        mincore(page, 1, &state);
        munmap(page, 1);
    }
    return (state & 1) == 0;
}

/* Returns 0 if the kernel does not tell. */
static uint64_t cached_bytes(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size < (off_t)LEAST_SIZE)
        return 0;
    int file = open_regular(path, O_RDONLY);
    if (file < 0)
        return 0;
    size_t size = (size_t)status.st_size;
    char *pages =
        is_told_truly(file, size) ? mmap(NULL, size, PROT_NONE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (pages == MAP_FAILED)
        return 0;
    size_t probe = PROBE_PAGES * (size_t)getpagesize();
    size_t looked = 0;
    size_t cached = 0;
    for (size_t at = 0; at + probe <= size; at += align_up(size / PROBES, probe)) {
        unsigned char states[PROBE_PAGES] = {0};
        mincore(pages + at, probe, states);
        for (size_t index = 0; index < PROBE_PAGES; index++, looked++)
            cached += states[index] & 1;
    }
    munmap(pages, size);
    return size / max_size(looked, 1) * cached;
}

void page_cache_measure(struct reading *reading, const char *root, const struct intern *opened)
{
    for (size_t number = 0; number < intern_count(opened); number++)
        reading_add_file(reading, intern_key(opened, number, NULL));
    for (size_t index = 0; index < reading->files.count; index++) {
        struct file_reading *file = &reading->files.items[index];
        char *path = must_format("%s%s", root, file->path);
        if (file->kind != FILE_SHARED_MEMORY)
            file->stored = cached_bytes(path);
        free(path);
    }
}
