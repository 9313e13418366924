#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/text.h"
#include "format/codec.h"
#include "os/sys.h"

#define FIRST_OFFSET 256
#define SMALLEST_VIEW (16 * KIB)
#define LARGEST_VIEW (256 * KIB)

_Static_assert(sizeof(struct recording_header) <= FIRST_OFFSET, "the header must fit");

/* A mapped part of the file. No descriptor stays open. */
struct view {
    uint8_t *data; /* NULL if there is none */
    size_t offset; /* at the start of a page */
    size_t end;
};

static struct {
    char path[PATH_MAX];
    struct stat identity;
    struct recording_header *header; /* in `head`; NULL if there is no file */
    struct view head;

    size_t segment_size;
    uint64_t sequence; /* of the segment being written */
    size_t cursor;     /* the offset of the next record */
    size_t used;       /* the highest cursor that was published */

    struct view view; /* around the cursor */
    struct codec codec;
} file;

static size_t segment_index(void)
{
    return (file.sequence - 1) % RECORDING_SEGMENTS;
}

static size_t segment_left(void)
{
    return FIRST_OFFSET + (segment_index() + 1) * file.segment_size - file.cursor;
}

static int reopen(void)
{
    struct stat now;
    int descriptor = sys_open(file.path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor < 0 ||
        (syscall(SYS_fstat, descriptor, &now) == 0 && now.st_dev == file.identity.st_dev &&
         now.st_ino == file.identity.st_ino))
        return descriptor;
    sys_close(descriptor);
    errno = ESTALE;
    return -1;
}

/* Writing to a mapped hole on a full disk would be SIGBUS. */
static bool allocate(int descriptor, size_t offset, size_t end)
{
    errno = EFBIG;
    if (end > sys_limit(RLIMIT_FSIZE))
        return false;
    long status;
    do {
        status = syscall(SYS_fallocate, descriptor, 0, offset, end - offset);
    } while (status != 0 && errno == EINTR);
    if (status == 0 || errno != EOPNOTSUPP)
        return status == 0;

    static const char zeros[4 * KIB];
    long size = syscall(SYS_lseek, descriptor, 0L, SEEK_END);
    for (size_t at = (size_t)size; size >= 0 && at < end; at += sizeof zeros) {
        if (!sys_write_quietly(descriptor, zeros, min_size(sizeof zeros, end - at)))
            return false;
    }
    return size >= 0;
}

static void unmap(struct view *view)
{
    if (view->data != NULL)
        sys_unmap(view->data, view->end - view->offset);
    *view = (struct view){0};
}

static bool map_from(int descriptor, struct view *view, size_t offset, size_t end)
{
    if (allocate(descriptor, offset, end))
        view->data =
            sys_mmap(NULL, end - offset, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
    if (view->data == NULL)
        return false;
    sys_populate(view->data, end - offset);
    *view = (struct view){view->data, offset, end};
    return true;
}

static bool map(struct view *view, size_t offset, size_t end)
{
    unmap(view);
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    bool is_mapped = map_from(descriptor, view, align_down(offset, sys_page_size()), end);
    sys_close(descriptor);
    return is_mapped;
}

bool file_append(const struct record *record)
{
    size_t needed = CODEC_MAX_HEAD + record->tail_size;
    if (file.cursor + needed > file.view.end) {
        /* Views grow with the file, which keeps a short recording small if it is never trimmed. */
        size_t ahead = min_size(max_size(file.used / 4, SMALLEST_VIEW), LARGEST_VIEW);
        ahead = (file.header->flags & RECORDING_EXITED) != 0 ? 0 : ahead;
        errno = ENOBUFS;
        if (needed > segment_left() ||
            !map(&file.view, file.cursor, file.cursor + min_size(needed + ahead, segment_left())))
            return false;
    }
    uint8_t *start = file.view.data + (file.cursor - file.view.offset);
    file.cursor += (size_t)(codec_encode(&file.codec, start, record) - start);
    return true;
}

void file_publish(void)
{
    struct recording_segment *segment = &file.header->segments[segment_index()];
    STORE(segment->length, file.cursor - segment->offset);
    STORE(segment->sequence, file.sequence);
    file.used = max_size(file.used, file.cursor);
}

void file_next_segment(void)
{
    unmap(&file.view);
    codec_reset(&file.codec);
    file.sequence++;
    file.cursor = FIRST_OFFSET + segment_index() * file.segment_size;
    struct recording_segment *segment = &file.header->segments[segment_index()];
    STORE(segment->sequence, 0);
    STORE(segment->length, 0);
    segment->offset = file.cursor;
}

bool file_has_room(size_t size)
{
    return size <= segment_left();
}

/* A process that called exec, or whose pid was used before, finds the first name taken. */
static int create_with_free_name(const char *folder)
{
    for (unsigned attempt = 1;; attempt++) {
        struct text path = TEXT_OVER(file.path);
        text_add(&path, "%s/%d", folder, getpid());
        if (attempt > 1)
            text_add(&path, "-%u", attempt);
        text_add(&path, RECORDING_SUFFIX);
        errno = ENAMETOOLONG;
        int descriptor = path.cut ? -1 : sys_open(file.path, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

bool file_create(const char *folder, const struct recording_header *header, size_t window)
{
    int descriptor = create_with_free_name(folder);
    if (descriptor < 0)
        return false;
    bool written = sys_write_quietly(descriptor, header, sizeof *header) &&
                   syscall(SYS_fstat, descriptor, &file.identity) == 0;
    /* The mapping keeps the lock, which tells other containers that the file is being written. */
    syscall(SYS_flock, descriptor, LOCK_SH | LOCK_NB);
    if (written && map_from(descriptor, &file.head, 0, FIRST_OFFSET))
        STORE(file.header, (struct recording_header *)file.head.data);
    sys_close(descriptor);
    if (file.header == NULL) {
        int cause = errno;
        syscall(SYS_unlinkat, AT_FDCWD, file.path, 0);
        errno = cause;
        return false;
    }
    file.segment_size = window != 0 ? (window - FIRST_OFFSET) / RECORDING_SEGMENTS : SIZE_CEILING;
    file.sequence = 0;
    file.used = FIRST_OFFSET;
    file_next_segment();
    return true;
}

bool file_exists(void)
{
    return LOAD(file.header) != NULL;
}

const char *file_path(void)
{
    return file.path;
}

void file_add_flags(uint32_t flags)
{
    if (file.header != NULL)
        file.header->flags |= flags;
}

void file_trim(void)
{
    unmap(&file.view);
    int descriptor = file.header != NULL ? reopen() : -1;
    if (descriptor < 0)
        return;
    syscall(SYS_ftruncate, descriptor, file.used);
    sys_close(descriptor);
}

void file_forget(void)
{
    unmap(&file.view);
    unmap(&file.head);
    STORE(file.header, NULL);
}

const char *file_map_control(const char *folder, bool started)
{
    int folder_error = syscall(SYS_mkdirat, AT_FDCWD, folder, 0700) == 0 ? 0 : errno;
    struct text path = TEXT_OVER(file.path);
    text_add(&path, "%s/" CONTROL_FILE, folder);
    int descriptor = sys_open(file.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor < 0) {
        if (errno == ENOENT && folder_error != 0 && folder_error != EEXIST)
            errno = folder_error;
        return NULL;
    }

    const char *control = NULL;
    const char state[] = {started ? CONTROL_STARTED : CONTROL_STOPPED, '\n'};
    struct stat status;
    errno = EACCES;
    if (syscall(SYS_fstat, descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        (status.st_size != 0 || sys_write_quietly(descriptor, state, sizeof state)))
        control = sys_mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, 0);
    sys_close(descriptor);
    return control;
}
