#include "os/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "os/sys.h"

static struct stat first_stream;
static bool stream_is_known;

void log_init(void)
{
    syscall(SYS_fstat, STDERR_FILENO, &first_stream);
    stream_is_known = true;
}

/* A program that closed the stream may have given its number to a data file or a connection. */
static bool stream_takes_messages(void)
{
    struct stat now;
    if (!stream_is_known)
        return true;
    if (syscall(SYS_fstat, STDERR_FILENO, &now) != 0)
        return false;
    if (now.st_dev == first_stream.st_dev && now.st_ino == first_stream.st_ino)
        return true;
    return S_ISCHR(now.st_mode) || (syscall(SYS_fcntl, STDERR_FILENO, F_GETFL) & O_APPEND) != 0;
}

__attribute__((format(printf, 1, 0))) static void log_list(const char *format, va_list arguments)
{
    int saved = errno;
    char line[768];
    struct text text = TEXT_OVER(line);
    text_add(&text, "tarn: ");
    text_add_list(&text, format, arguments);
    for (size_t at = 0; at < text.length; at++) {
        if ((unsigned char)line[at] < ' ')
            line[at] = '?';
    }
    line[text.length] = '\n';
    if (stream_takes_messages())
        sys_write_quietly(STDERR_FILENO, line, text.length + 1);
    errno = saved;
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_list(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    stream_is_known = false;
    va_start(arguments, format);
    log_list(format, arguments);
    va_end(arguments);
    abort();
}

const char *error_text(int error)
{
    static const char *const texts[] = {
        [EPERM] = "operation not permitted",
        [ENOENT] = "no such file or folder",
        [EIO] = "input/output error",
        [EAGAIN] = "a resource limit was reached",
        [ENOMEM] = "out of memory",
        [EACCES] = "permission denied",
        [EEXIST] = "the file exists",
        [ENODEV] = "the file system cannot map files",
        [ENOTDIR] = "not a folder",
        [EISDIR] = "it is a folder",
        [ENFILE] = "too many open files",
        [EMFILE] = "too many open files",
        [EFBIG] = "the file size limit was reached",
        [ENOSPC] = "no space left on the device",
        [EROFS] = "read-only file system",
        [ENAMETOOLONG] = "the name is too long",
        [ESTALE] = "the file was replaced",
        [EDQUOT] = "disk quota exceeded",
    };
    bool known = (size_t)error < COUNT_OF(texts) && texts[error] != NULL;
    return known ? texts[error] : "system error";
}
