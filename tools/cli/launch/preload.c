/* Puts the interposer in LD_PRELOAD, under a name that the loader takes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "cli/launch/launch.h"
#include "live/interposer.h"
#include "util/log.h"
#include "util/memory.h"

/* The loader splits LD_PRELOAD at separators and expands $ORIGIN, with no way to escape either. */
static bool loader_takes(const char *path)
{
    return strpbrk(path, PRELOAD_SEPARATORS "$") == NULL;
}

/* Whoever can write there could put a library of their own into the program. */
static bool make_private_folder(const char *path)
{
    struct stat status;
    if ((mkdir(path, 0755) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/* Returns a link to the folder, under a name that the loader takes. The link stays, since the
 * command's descendants may outlive it, and later runs use it again. */
static char *link_to(const char *folder)
{
    uint64_t hash = 0;
    for (const char *at = folder; *at != '\0'; at++)
        hash = scramble(hash + (uint8_t)*at);
    const char *temporary = getenv("TMPDIR");
    if (temporary == NULL || temporary[0] != '/' || !loader_takes(temporary))
        temporary = "/tmp";
    char *links = must_format("%s/tarn-%u", temporary, geteuid());
    char *link = must_format("%s/%016lx", links, hash);
    if (!make_private_folder(links) || (symlink(folder, link) != 0 && errno != EEXIST)) {
        log_line("LD_PRELOAD cannot hold the path %s, and no link to it can be made in %s: %s",
                 folder, links, strerror(errno));
        free(link);
        link = NULL;
    }
    free(links);
    return link;
}

/* Any other copy of the interposer is dropped: two in one process would both claim the buffers. */
static void put_first(const char *folder)
{
    const char *before = getenv("LD_PRELOAD");
    char *entries = must_format("%s", before != NULL ? before : "");
    char *list = must_format("%s/" INTERPOSER, folder);
    char *rest = entries;
    for (const char *entry; (entry = strsep(&rest, PRELOAD_SEPARATORS)) != NULL;) {
        if (*entry == '\0' || is_interposer(entry))
            continue;
        char *longer = must_format("%s:%s", list, entry);
        free(list);
        list = longer;
    }
    if (setenv("LD_PRELOAD", list, 1) != 0)
        out_of_memory();
    free(list);
    free(entries);
}

bool preload_interposer(void)
{
    char *folder = interposer_folder();
    if (folder == NULL) {
        char *home = executable_folder();
        log_line("cannot find " INTERPOSER " in %s or in " LIBDIR_FROM_BINDIR " from there", home);
        free(home);
    } else if (!loader_takes(folder)) {
        char *link = link_to(folder);
        free(folder);
        folder = link;
    }
    if (folder == NULL)
        return false;
    put_first(folder);
    free(folder);
    return true;
}
