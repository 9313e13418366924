#include "proc/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_for_reading(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

/* Reads until the buffer is full or the file ends. Returns -1 on failure. */
static long read_fully(int file, char *buffer, size_t capacity)
{
    size_t length = 0;
    while (length < capacity) {
        long count = syscall(SYS_read, file, buffer + length, capacity - length);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        length += count < 0 ? 0 : (size_t)count;
    }
    return (long)length;
}

struct slice proc_read_file(const char *path, char *buffer, size_t capacity)
{
    int file = open_for_reading(path, O_NONBLOCK);
    if (file < 0)
        return (struct slice){0};
    long length = read_fully(file, buffer, capacity);
    syscall(SYS_close, file);
    return length < 0 ? (struct slice){0} : (struct slice){buffer, (size_t)length};
}

bool proc_find_line(const char *path, char *buffer, size_t capacity,
                    bool (*visit)(struct slice line, void *context), void *context)
{
    int file = open_for_reading(path, 0);
    if (file < 0)
        return false;
    bool found = false;
    bool overlong = false;
    size_t kept = 0;
    long count;
    while (!found && (count = read_fully(file, buffer + kept, capacity - kept)) > 0) {
        struct slice rest = {buffer, kept + (size_t)count};
        while (!found && memchr(rest.data, '\n', rest.length) != NULL) {
            struct slice line = slice_split(&rest, "\n");
            found = !overlong && visit(line, context);
            overlong = false;
        }
        overlong |= rest.length == capacity;
        kept = overlong ? 0 : rest.length;
        if (!found)
            memmove(buffer, rest.data, kept);
    }
    syscall(SYS_close, file);
    return found;
}
