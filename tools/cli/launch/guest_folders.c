#include "cli/launch/guest_folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/recording.h"
#include "live/retention.h"

static char *name_of(uid_t user)
{
    return must_format(GUEST_PREFIX "%u", user);
}

char *guest_folder_open(struct guest_folders *guests, uid_t user)
{
    char *name = name_of(user);
    for (size_t index = 0; index < guests->users.count; index++)
        if (guests->users.items[index] == user)
            return name;
    struct stat status;
    if (guests->users.count == 0 && stat(".", &status) == 0)
        guests->mode = status.st_mode & ALLPERMS;
    char *control = must_format("%s/" CONTROL_FILE, name);
    bool is_made = mkdir(name, 0700) == 0;
    if (is_made)
        *ARRAY_PUSH(guests->users) = user;
    is_made = is_made && link(CONTROL_FILE, control) == 0 && chmod(CONTROL_FILE, 0644) == 0 &&
              chown(name, user, (gid_t)-1) == 0 &&
              chmod(".", guests->mode | S_IXGRP | S_IXOTH) == 0;
    free(control);
    if (is_made)
        return name;
    free(name);
    return NULL;
}

static void move_up(int folder, const char *name, uid_t user)
{
    struct stat status;
    char *target = must_format("%s", name);
    for (unsigned attempt = 2; lstat(target, &status) == 0; attempt++) {
        free(target);
        target = must_format("%lu-%u" RECORDING_SUFFIX, strtoul(name, NULL, 10), attempt);
    }
    /* Only once it is out of the user's reach does it stay what it was found to be. */
    if (renameat(folder, name, AT_FDCWD, target) == 0 &&
        (lstat(target, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != user ||
         status.st_nlink != 1))
        renameat(AT_FDCWD, target, folder, name);
    free(target);
}

void guest_folders_close(struct guest_folders *guests)
{
    if (guests->users.count != 0)
        chmod(".", guests->mode);
    for (size_t index = 0; index < guests->users.count; index++) {
        char *name = name_of(guests->users.items[index]);
        DIR *folder = opendir(name);
        for (struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;)
            if (is_process_file_name(entry->d_name))
                move_up(dirfd(folder), entry->d_name, guests->users.items[index]);
        if (folder != NULL) {
            unlinkat(dirfd(folder), CONTROL_FILE, 0);
            closedir(folder);
        }
        rmdir(name);
        free(name);
    }
    free(guests->users.items);
}
