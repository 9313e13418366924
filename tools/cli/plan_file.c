#include "cli/plan_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/files.h"
#include "util/log.h"
#include "util/memory.h"

bool plan_file_read(const char *path, struct plan *plan)
{
    char *content = must_alloc(PLAN_MAX_SIZE + 1, 1);
    char line[PATH_MAX + 256];
    struct text error = TEXT_OVER(line);

    /* Every process of the command reads the plan again, so a pipe would not do. */
    int fd = open_regular(path, O_RDONLY);
    ssize_t size = fd >= 0 ? read(fd, content, PLAN_MAX_SIZE + 1) : -1;
    bool parsed = false;
    if (size < 0)
        text_add(&error, "cannot read the plan %s: %s", path,
                 errno == EINVAL ? "not a regular file" : strerror(errno));
    else
        parsed = plan_parse((struct slice){content, (size_t)size}, path, plan, &error);

    if (!parsed)
        log_line("%s", line);
    if (fd >= 0)
        close(fd);
    free(content);
    return parsed;
}
