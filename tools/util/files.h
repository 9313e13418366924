/* Paths, and opening files whose names cannot be trusted. */
#pragma once

/* Opens a regular file with these flags, and never a FIFO or a device, where opening alone can
 * block or act. Returns -1 with errno set; to EINVAL if it is no regular file. */
int open_regular(const char *path, int flags);

/* What follows the last slash. */
const char *path_name(const char *path);

/* Returns a copy of what precedes the last slash, or of ".". */
char *path_folder(const char *path);
