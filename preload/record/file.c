#include "record/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/text.h"
#include "system/sys.h"

#define FIRST_OFFSET 256
#define SMALLEST_VIEW (16 * KIB)
#define LARGEST_VIEW (512 * KIB)

_Static_assert(sizeof(struct recording_header) <= FIRST_OFFSET, "the header must fit");

static struct {
    char path[PATH_MAX];
    struct stat identity;
    struct recording_header *header; /* mapped; NULL if there is no file */

    size_t segment_size;
    uint64_t sequence; /* of the segment being written */
    size_t cursor;     /* the offset of the next record */
    size_t used;       /* the highest cursor that was published */

    /* The mapped and allocated part around the cursor. */
    uint8_t *view;
    size_t view_offset;
    size_t view_size;
} file;

static size_t segment_index(void)
{
    return (file.sequence - 1) % RECORDING_SEGMENTS;
}

static size_t segment_offset(void)
{
    return FIRST_OFFSET + segment_index() * file.segment_size;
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

static void *map_part(int descriptor, size_t offset, size_t end)
{
    if (!allocate(descriptor, offset, end))
        return NULL;
    return sys_mmap(NULL, end - offset, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
}

static void drop_view(void)
{
    if (file.view != NULL)
        sys_unmap(file.view, file.view_size);
    file.view = NULL;
    file.view_size = 0;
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

static bool move_view(size_t needed)
{
    drop_view();
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    /* Views grow with the file, which keeps a short recording small even if it is never trimmed. */
    bool exiting = (file.header->flags & RECORDING_EXITED) != 0;
    size_t ahead = exiting ? 0 : min_size(max_size(file.used / 4, SMALLEST_VIEW), LARGEST_VIEW);
    size_t end = file.cursor + min_size(needed + ahead, file_segment_left());
    file.view_offset = align_down(file.cursor, sys_page_size());
    file.view = map_part(descriptor, file.view_offset, end);
    file.view_size = file.view != NULL ? end - file.view_offset : 0;
    sys_close(descriptor);
    return file.view != NULL;
}

bool file_append(const struct record *record)
{
    size_t needed = RECORD_MAX_HEAD + record->tail_size;
    if (file.view == NULL || file.cursor + needed > file.view_offset + file.view_size) {
        errno = ENOBUFS;
        if (needed > file_segment_left() || !move_view(needed))
            return false;
    }
    uint8_t *start = file.view + (file.cursor - file.view_offset);
    file.cursor += (size_t)(record_encode(start, record) - start);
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
    drop_view();
    file.sequence++;
    file.cursor = segment_offset();
    struct recording_segment *segment = &file.header->segments[segment_index()];
    STORE(segment->sequence, 0);
    STORE(segment->length, 0);
    segment->offset = file.cursor;
}

size_t file_segment_size(void)
{
    return file.segment_size;
}

size_t file_segment_left(void)
{
    return segment_offset() + file.segment_size - file.cursor;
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
    if (sys_write_quietly(descriptor, header, sizeof *header) &&
        syscall(SYS_fstat, descriptor, &file.identity) == 0)
        file.header = map_part(descriptor, 0, FIRST_OFFSET);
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
    return file.header != NULL;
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
    drop_view();
    int descriptor = file.header != NULL ? reopen() : -1;
    if (descriptor < 0)
        return;
    syscall(SYS_ftruncate, descriptor, file.used);
    sys_close(descriptor);
}

void file_forget(void)
{
    drop_view();
    if (file.header != NULL)
        sys_unmap(file.header, FIRST_OFFSET);
    file.header = NULL;
}

const char *file_map_control(const char *folder, bool started)
{
    syscall(SYS_mkdirat, AT_FDCWD, folder, 0700);
    struct text path = TEXT_OVER(file.path);
    text_add(&path, "%s/" CONTROL_FILE, folder);
    int descriptor = sys_open(file.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor < 0)
        return NULL;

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
