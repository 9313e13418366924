#include "stats/stats_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "os/log.h"
#include "os/sys.h"
#include "process/settings.h"

#define NUMBER_WIDTH 20

/* The processes take turns by swapping the white space behind the opening brace. */
#define LOCK_AT 1
#define UNLOCKED ' '
#define LOCKED '\t'
#define LOCK_PATIENCE (200 * NS_PER_MS) /* after which its holder must have been killed */

struct document {
    char text[1024];
    size_t size;
    size_t number_at[COUNTER_COUNT];
};

bool stats_in_file;

static struct document blank;
static char path[PATH_MAX];
static char *mapped;
static bool is_stream;
static struct counters published;
static char draft[sizeof blank.text];
static bool is_drafted;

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

static void compose(struct document *document, const struct counters *counters)
{
    struct text text = TEXT_OVER(document->text);
    text_add(&text, "{%c\n  \"run\": \"%s\"", UNLOCKED, settings.run);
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

static void expand_path(void)
{
    struct text text = TEXT_OVER(path);
    for (const char *letter = settings.options.stats; *letter != '\0'; letter++) {
        if (letter[0] == '%' && letter[1] == 'p') {
            text_add(&text, "%d", getpid());
            letter++;
        } else {
            text_add(&text, "%c", *letter);
        }
    }
}

static bool names_a_stream(void)
{
    /* These stand for a descriptor, whatever file that is open on. */
    if (strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
        strncmp(path, "/proc/", 6) == 0)
        return true;
    struct stat status;
    return syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && !S_ISREG(status.st_mode) &&
           !S_ISDIR(status.st_mode);
}

/* Opens the file if another process of this run wrote it. */
static int open_existing(void)
{
    int file = sys_open(path, O_RDWR, 0);
    char found[sizeof blank.text];
    size_t token_end = blank.number_at[0];
    if (file < 0 || (syscall(SYS_read, file, found, sizeof found) == (long)blank.size &&
                     memcmp(found + 2, blank.text + 2, token_end - 2) == 0))
        return file;
    sys_close(file);
    return -1;
}

static int create(void)
{
    /* Processes of an earlier run may still have the old file mapped. */
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    int file = sys_open(path, O_RDWR | O_CREAT, 0666);
    if (file < 0 || (sys_write_quietly(file, blank.text, blank.size) &&
                     syscall(SYS_ftruncate, file, blank.size) == 0))
        return file;
    sys_close(file);
    return -1;
}

static void complain(void)
{
    log_line("cannot write the stats to %s: %s", path, error_text(errno));
}

void stats_init(void)
{
    if (settings.options.stats == NULL)
        return;
    compose(&blank, &(struct counters){0});
    expand_path();
    is_stream = names_a_stream();
    if (is_stream)
        return;
    int file = open_existing();
    if (file < 0)
        file = create();
    if (file >= 0) {
        mapped = sys_mmap(NULL, blank.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        sys_close(file);
    }
    stats_in_file = mapped != NULL;
    if (mapped == NULL && settings.is_first)
        complain();
}

void stats_after_fork_in_child(void)
{
    published = (struct counters){0};
    if (!stats_in_file || strstr(settings.options.stats, "%p") == NULL)
        return;
    sys_unmap(mapped, blank.size);
    mapped = NULL;
    stats_in_file = false;
    stats_init();
}

static void lock_file(void)
{
    uint64_t deadline = 0;
    while (__atomic_exchange_n(&mapped[LOCK_AT], LOCKED, __ATOMIC_ACQUIRE) == LOCKED) {
        if (deadline == 0)
            deadline = sys_now() + LOCK_PATIENCE;
        if (sys_now() > deadline)
            return;
        syscall(SYS_sched_yield);
    }
}

void stats_complete(void)
{
    if (!LOAD(is_drafted))
        return;
    memcpy(mapped + LOCK_AT + 1, draft + LOCK_AT + 1, blank.size - LOCK_AT - 1);
    STORE(is_drafted, false);
    STORE(mapped[LOCK_AT], UNLOCKED);
}

void stats_check_file(void)
{
    /* Touching a file that somebody has emptied would be SIGBUS. */
    int saved = errno;
    if (!sys_readable((uintptr_t)mapped) &&
        __atomic_exchange_n(&stats_in_file, false, __ATOMIC_ACQ_REL))
        log_line("%s was emptied, so this process no longer keeps its stats there", path);
    errno = saved;
}

void stats_write_file(const struct counters *counters)
{
    if (memcmp(counters, &published, sizeof published) == 0)
        return;
    lock_file();
    /* Drafting first leaves a kill only the few nanoseconds of one copy to tear the numbers in. */
    memcpy(draft, mapped, blank.size);
    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        char *field = draft + blank.number_at[index];
        if (counters->of[index] != published.of[index])
            write_number(field, read_number(field) + counters->of[index] - published.of[index]);
    }
    STORE(is_drafted, true);
    stats_complete();
    published = *counters;
}

void stats_finish(const struct counters *counters)
{
    if (!is_stream || (!settings.is_first && counters->of[COUNTER_GETS] == 0))
        return;
    struct document document;
    compose(&document, counters);
    int file = sys_open(path, O_WRONLY | O_APPEND | O_NONBLOCK, 0);
    if (file < 0 || !sys_write_quietly(file, document.text, document.size))
        complain();
    if (file >= 0)
        sys_close(file);
}
