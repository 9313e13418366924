#include "stats/stats_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "os/log.h"
#include "os/sys.h"

#define NUMBER_WIDTH 20

/* The processes take turns by swapping the white space behind the opening brace. */
#define LOCK_AT 1
#define UNLOCKED ' '
#define LOCKED '\t'
#define LOCK_PATIENCE (200 * NS_PER_MS) /* after which its holder must have been killed */

static void write_number(char *field, uint64_t value)
{
    char digits[NUMBER_WIDTH];
    memset(digits, ' ', sizeof digits);
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + value % 10);
        value /= 10;
    } while (value != 0);
    memcpy(field, digits, sizeof digits);
}

static uint64_t read_number(const char *field)
{
    uint64_t value = 0;
    for (size_t at = 0; at < NUMBER_WIDTH; at++)
        value = field[at] == ' ' ? value : value * 10 + (uint64_t)(field[at] - '0');
    return value;
}

static void compose(struct stats_document *document, const char *run,
                    const struct counters *counters)
{
    struct text text = TEXT_OVER(document->text);
    text_add(&text, "{%c\n  \"run\": \"%s\"", UNLOCKED, run);
    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        const char *key = COUNTER_KEYS[index];
        text_add(&text, ",\n  \"%s\":%.*s", key, (int)excess(20, strlen(key)), "                ");
        document->number_at[index] = text.length;
        write_number(text.data + text.length, counters->of[index]);
        text.length += NUMBER_WIDTH;
    }
    text_add(&text, "\n}\n");
    document->size = text.length;
}

static void expand_path(struct stats_file *file)
{
    struct text text = TEXT_OVER(file->path);
    for (const char *letter = file->pattern; *letter != '\0'; letter++) {
        if (letter[0] == '%' && letter[1] == 'p') {
            text_add(&text, "%d", getpid());
            letter++;
        } else {
            text_add(&text, "%c", *letter);
        }
    }
}

static bool names_a_stream(struct stats_file *file)
{
    /* These stand for a descriptor, whatever file that is open on. */
    if (strncmp(file->path, "/dev/std", 8) == 0 || strncmp(file->path, "/dev/fd/", 8) == 0 ||
        strncmp(file->path, "/proc/", 6) == 0)
        return true;
    struct stat status;
    return syscall(SYS_newfstatat, AT_FDCWD, file->path, &status, 0) == 0 &&
           !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* Opens the file if another process of this run wrote it. */
static int open_existing(struct stats_file *file)
{
    int descriptor = sys_open(file->path, O_RDWR, 0);
    char found[sizeof file->blank.text];
    size_t token_end = file->blank.number_at[0];
    if (descriptor < 0 ||
        (syscall(SYS_read, descriptor, found, sizeof found) == (long)file->blank.size &&
         memcmp(found + 2, file->blank.text + 2, token_end - 2) == 0))
        return descriptor;
    sys_close(descriptor);
    return -1;
}

static int create(struct stats_file *file)
{
    /* Processes of an earlier run may still have the old file mapped. */
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, file->path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
        syscall(SYS_unlinkat, AT_FDCWD, file->path, 0);
    int descriptor = sys_open(file->path, O_RDWR | O_CREAT, 0666);
    if (descriptor < 0 || (sys_write_quietly(descriptor, file->blank.text, file->blank.size) &&
                           syscall(SYS_ftruncate, descriptor, file->blank.size) == 0))
        return descriptor;
    sys_close(descriptor);
    return -1;
}

static void complain(struct stats_file *file)
{
    log_line("cannot write the stats to %s: %s", file->path, error_text(errno));
}

static void open_file(struct stats_file *file)
{
    compose(&file->blank, file->run, &(struct counters){0});
    expand_path(file);
    file->is_stream = names_a_stream(file);
    if (file->is_stream)
        return;
    int descriptor = open_existing(file);
    if (descriptor < 0)
        descriptor = create(file);
    if (descriptor >= 0) {
        file->mapped =
            sys_mmap(NULL, file->blank.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        sys_close(descriptor);
    }
    file->is_mapped = file->mapped != NULL;
    if (file->mapped == NULL && file->is_first)
        complain(file);
}

void stats_file_init(struct stats_file *file, const char *pattern, const char *run, bool is_first)
{
    file->pattern = pattern;
    file->run = run;
    file->is_first = is_first;
    if (pattern != NULL)
        open_file(file);
}

void stats_file_after_fork_in_child(struct stats_file *file)
{
    file->is_first = false;
    file->published = (struct counters){0};
    if (!file->is_mapped || strstr(file->pattern, "%p") == NULL)
        return;
    sys_unmap(file->mapped, file->blank.size);
    file->mapped = NULL;
    file->is_mapped = false;
    open_file(file);
}

static void lock_file(struct stats_file *file)
{
    uint64_t deadline = 0;
    while (__atomic_exchange_n(&file->mapped[LOCK_AT], LOCKED, __ATOMIC_ACQUIRE) == LOCKED) {
        if (deadline == 0)
            deadline = sys_now() + LOCK_PATIENCE;
        if (sys_now() > deadline)
            return;
        syscall(SYS_sched_yield);
    }
}

void stats_file_complete(struct stats_file *file)
{
    if (!LOAD(file->is_staged))
        return;
    memcpy(file->mapped + LOCK_AT + 1, file->staged + LOCK_AT + 1, file->blank.size - LOCK_AT - 1);
    STORE(file->is_staged, false);
    STORE(file->mapped[LOCK_AT], UNLOCKED);
}

void stats_file_verify(struct stats_file *file)
{
    /* Touching a file that somebody has emptied would be SIGBUS. */
    int saved = errno;
    if (!sys_readable((uintptr_t)file->mapped) &&
        __atomic_exchange_n(&file->is_mapped, false, __ATOMIC_ACQ_REL))
        log_line("%s was emptied, so this process no longer keeps its stats there", file->path);
    errno = saved;
}

void stats_file_write(struct stats_file *file, const struct counters *counters)
{
    if (memcmp(counters, &file->published, sizeof file->published) == 0)
        return;
    lock_file(file);
    /* Staged first, so that a kill can tear the numbers only during one short copy. */
    memcpy(file->staged, file->mapped, file->blank.size);
    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        char *field = file->staged + file->blank.number_at[index];
        if (counters->of[index] != file->published.of[index])
            write_number(field,
                         read_number(field) + counters->of[index] - file->published.of[index]);
    }
    STORE(file->is_staged, true);
    stats_file_complete(file);
    file->published = *counters;
}

void stats_file_finish(struct stats_file *file, const struct counters *counters)
{
    if (!file->is_stream || (!file->is_first && counters->of[COUNTER_GETS] == 0))
        return;
    struct stats_document document;
    compose(&document, file->run, counters);
    int descriptor = sys_open(file->path, O_WRONLY | O_APPEND | O_NONBLOCK, 0);
    if (descriptor < 0 || !sys_write_quietly(descriptor, document.text, document.size))
        complain(file);
    if (descriptor >= 0)
        sys_close(descriptor);
}
