/* Lets root record other users' processes without either reaching the other's files. Each user gets
 * a folder of their own inside the recording's, which only root can write to. Root opens nothing in
 * there, and only moves the finished files out. The recording's folder is the working directory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/memory.h"

/* It starts zeroed. */
struct guest_folders {
    ARRAY(uid_t) users;
    mode_t mode; /* of the recording's folder before the first */
};

/* Returns the name of the user's folder, which has a link to the control file; or NULL, with errno.
 */
char *guest_folder_open(struct guest_folders *guests, uid_t user);

/* Moves the processes' files up, removes the folders, and frees the structure. */
void guest_folders_close(struct guest_folders *guests);
