#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "format/codec.h"
#include "os/sys.h"
#include "trace/view.h"

#define FIRST_OFFSET 256
#define SMALLEST_VIEW (16 * KIB)
#define LARGEST_VIEW (256 * KIB)

_Static_assert(sizeof(struct recording_header) <= FIRST_OFFSET, "the header must fit");

static struct {
    char path[PATH_MAX];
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

static size_t segment_offset(void)
{
    return FIRST_OFFSET + segment_index() * file.segment_size;
}

/* Views grow with the file, which keeps a short recording small even if it is never trimmed. */
static size_t view_size(void)
{
    return min_size(max_size(file.used / 4, SMALLEST_VIEW), LARGEST_VIEW);
}

/* How much of the segment to map past `end`. */
static size_t ahead_of(size_t end, size_t wanted)
{
    bool exiting = (file.header->flags & RECORDING_EXITED) != 0;
    return exiting ? 0 : min_size(wanted, segment_offset() + file.segment_size - end);
}

bool file_append(const struct record *record)
{
    size_t needed = CODEC_MAX_HEAD + record->tail_size;
    size_t end = file.cursor + needed;
    if (end > file.view.end) {
        errno = ENOBUFS;
        if (needed > file_segment_left() ||
            !view_cover(&file.view, file.cursor, end, ahead_of(end, SMALLEST_VIEW)))
            return false;
    }
    uint8_t *start = file.view.data + (file.cursor - file.view.offset);
    file.cursor += (size_t)(codec_encode(&file.codec, start, record) - start);

    if (file.view.end - file.cursor < view_size() / 2) {
        size_t ahead = ahead_of(file.view.end, view_size());
        if (ahead != 0)
            view_order(&file.view, file.cursor, file.view.end + ahead);
    }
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
    view_drop(&file.view);
    codec_reset(&file.codec);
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
    bool written = sys_write_quietly(descriptor, header, sizeof *header) &&
                   view_set_file(file.path, descriptor);
    sys_close(descriptor);
    if (written && view_cover(&file.head, 0, FIRST_OFFSET, 0))
        file.header = (struct recording_header *)file.head.data;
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
    view_drop(&file.view);
    if (file.header != NULL)
        view_cut_file(file.used);
}

void file_forget(void)
{
    view_drop(&file.view);
    view_drop(&file.head);
    file.header = NULL;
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
