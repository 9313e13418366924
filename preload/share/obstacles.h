/* What makes an exchange unsafe even though every thread is stopped: whatever reaches a page by
 * its frame and not by its address, as a device does, would go on using the old one. */
#pragma once

#include "os/sys.h"

/* Pages that are to be exchanged. */
struct candidate {
    char *data;
    size_t size;
    size_t plain; /* result: the bytes that are private, writable and no file's but the store's */
};

/* Returns why the process can share nothing now, or NULL. The answer lasts only while its threads
 * are stopped, as they must be if there are candidates. `thread` is one of them, that lives. */
const char *obstacles_find(pid_t process, pid_t thread, struct candidate *candidates, size_t count);
