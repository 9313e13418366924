#include "process/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "process/process.h"
#include "process/recording.h"
#include "process/settings.h"
#include "process/small_blocks.h"
#include "stack/unwind.h"
#include "stack/watchers.h"
#include "trace/recorder.h"
#include "trace/section.h"

#define CHECK_PERIOD (100 * NS_PER_MS)
#define LONGEST_HURRY NS_PER_SECOND

/* After so many allocations that could start no thread, it records without stacks. */
#define MOST_TRIES 10000

/* A short command should not cost a shared segment, nor die for it in a sandbox of its own. */
#define BYTES_FOR_A_PAGE (4 * MIB)

enum loading {
    LOADING_NOT_BEGUN,
    LOADING_RUNS,
    LOADING_DONE
};

static struct {
    pid_t process; /* 0 until it may attend */
    bool is_forked;
    uint64_t next_check; /* 0 while each allocation is to attend */
    size_t polled;       /* bytes, up to BYTES_FOR_A_PAGE; a child goes on from its parent's */

    /* The loader's thread sets these. */
    enum loading loading;
    bool has_stacks;

    struct lock lock; /* guards the rest; taken with all signals blocked, and across a fork */
    enum attach_state state;
    int error;
    bool is_waiting; /* with a request, for the loader's thread */
    uint32_t taken;  /* the box's `asked` */
    unsigned tries;
    uint64_t hurry_until;
    struct attach_request request;
    struct options options;
    char *control; /* a page that is never unmapped, as threads read it without a lock */
    struct decay_thread loader;
} attach;

/* ---- The unwinder ---- */

/* Opening a library waits for the loader's lock, whose holder may wait for a lock of the thread
 * that is allocating. So a thread that holds nothing does it, and then ends. */
static uint64_t load_unwinder(struct decay_thread *loader, bool is_first)
{
    (void)is_first;
    if (reentry_enter()) {
        attach.has_stacks = unwind_init(true) == NULL;
        reentry_leave();
    }
    STORE(attach.loading, LOADING_DONE);
    decay_thread_retire(loader);
    return 0;
}

static void go_without_stacks(struct decay_thread *loader)
{
    (void)loader;
    STORE(attach.loading, LOADING_DONE);
}

/* No thread can be started from inside libc or the loader. */
static void start_loading(const void *caller)
{
    if (caller == NULL || next_is_system_code(caller) || !decay_thread_may_start() ||
        LOAD(reentry_has_caught_up))
        return;
    attach.loader.round = load_unwinder;
    attach.loader.on_failure = go_without_stacks;
    attach.loader.warned = true;
    STORE(attach.loading, LOADING_RUNS);
    decay_thread_enable(&attach.loader);
    decay_thread_start(&attach.loader);
}

/* ---- The folder ---- */

/* Opens the request's control file, if `tarn record` still holds it; else ESRCH. */
static int open_control(void)
{
    static char path[sizeof attach.request.folder + sizeof "/" CONTROL_FILE];
    struct text text = TEXT_OVER(path);
    text_add(&text, "%s/" CONTROL_FILE, attach.request.folder);
    int file = sys_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (file < 0)
        return -1;
    struct stat status;
    bool is_same = syscall(SYS_fstat, file, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_size != 0 && status.st_dev == attach.request.device &&
                   status.st_ino == attach.request.inode;
    if (is_same && syscall(SYS_flock, file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return file;
    sys_close(file);
    errno = is_same ? ESRCH : ENOENT;
    return -1;
}

static bool map_control(int file)
{
    int flags = file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    char *page = sys_mmap(attach.control, 1, PROT_READ,
                          flags | (attach.control != NULL ? MAP_FIXED : 0), file, 0);
    attach.control = page != NULL ? page : attach.control;
    return page != NULL;
}

/* ---- Steps, under the lock ---- */

static void end(enum attach_state state, int error)
{
    if (attach.state == ATTACH_RECORDING) {
        int failure = recording_detach();
        map_control(-1);
        state = failure != 0 ? ATTACH_FAILED : state;
        error = failure != 0 ? failure : error;
    }
    attach.is_waiting = false;
    attach.state = state;
    attach.error = error;
}

static void end_for_errno(void)
{
    end(errno == ESRCH ? ATTACH_READY : ATTACH_UNREACHABLE, errno);
}

static void end_if_abandoned(void)
{
    int file = open_control();
    if (file >= 0)
        sys_close(file);
    if (file < 0 && errno != EMFILE && errno != ENFILE)
        end_for_errno();
    else if (attach.state == ATTACH_RECORDING && !recorder_is_enabled())
        end(ATTACH_FAILED, 0);
}

/* The page's owner must have every right that the process has, which will create files for it. The
 * page may date from a time when the process ran as a lesser user. */
static bool trusts_page(void)
{
    uid_t owner = process_heap.live.owner;
    uid_t users[3];
    struct __user_cap_header_struct own = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3];
    if (getauxval(AT_SECURE) != 0)
        return false;
    return owner == 0 ||
           (syscall(SYS_getresuid, &users[0], &users[1], &users[2]) == 0 && users[0] == owner &&
            users[1] == owner && users[2] == owner && syscall(SYS_capget, &own, rights) == 0 &&
            (rights[0].permitted | rights[1].permitted) == 0);
}

static void take_request(const struct attach_box *box)
{
    attach.request = box->request;
    attach.request.folder[sizeof attach.request.folder - 1] = '\0';
    uint64_t window = attach.request.window;
    attach.options = settings.options;
    attach.options.record = attach.request.folder;
    attach.options.window =
        window != 0 ? max_size(min_size(window, SIZE_CEILING), WINDOW_MINIMUM) : 0;
    attach.options.sample = attach.request.sample;
    end(trusts_page() ? ATTACH_READY : ATTACH_REFUSED, 0);
    attach.is_waiting = attach.state == ATTACH_READY;
    attach.tries = 0;
}

static void begin(void)
{
    int file = open_control();
    bool is_mapped = file >= 0 && map_control(file);
    int error = errno;
    if (file >= 0)
        sys_close(file);
    errno = error;
    if (!is_mapped) {
        end_for_errno();
        return;
    }
    recording_attach(&attach.options,
                     (attach.has_stacks ? 0 : RECORDING_NO_STACKS) |
                         (attach.is_forked ? RECORDING_FORKED : 0),
                     attach.control);
    attach.is_waiting = false;
    attach.state = ATTACH_RECORDING;
    attach.hurry_until = sys_now() + LONGEST_HURRY;
    if (!recorder_is_enabled())
        end(ATTACH_FAILED, 0);
}

static void publish(struct attach_box *box, bool is_busy)
{
    bool is_from_start = settings.options.record != NULL;
    box->error = (uint32_t)attach.error;
    box->serving = attach.request.inode;
    STORE(box->state, is_from_start ? ATTACH_RECORDING : attach.state);
    if (!attach.is_waiting)
        STORE(box->answered, attach.taken);
    if (is_busy)
        return;
    /* A request may have come meanwhile. */
    __atomic_store_n(&box->is_quiet, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&box->asked, __ATOMIC_SEQ_CST) != attach.taken)
        STORE(box->is_quiet, false);
}

static void step(const void *caller)
{
    if (!LOAD(process_heap.live.was_tried) && !settings.options.no_top && reentry_enter()) {
        heap_share_page(&process_heap);
        reentry_leave();
    }
    struct attach_box *box = &LOAD(process_heap.live.page)->attach;
    uint32_t asked = LOAD(box->asked);
    if (attach.state == ATTACH_RECORDING)
        end_if_abandoned();
    if (asked != attach.taken && attach.state != ATTACH_RECORDING &&
        settings.options.record == NULL)
        take_request(box);
    attach.taken = asked;
    if (attach.is_waiting && LOAD(attach.loading) == LOADING_NOT_BEGUN) {
        end_if_abandoned();
        if (attach.is_waiting)
            start_loading(caller);
    }
    enum loading loading = LOAD(attach.loading);
    if (attach.is_waiting &&
        (loading == LOADING_DONE || (loading == LOADING_NOT_BEGUN && ++attach.tries > MOST_TRIES)))
        begin();

    bool records = attach.state == ATTACH_RECORDING;
    bool hurries = attach.is_waiting || (records && attach.options.sample != SAMPLE_OFF &&
                                         watchers_on_attach() && sys_now() < attach.hurry_until);
    small_blocks_probe(hurries);
    STORE(attach.next_check, records && !hurries ? sys_now() + CHECK_PERIOD : 0);
    publish(box, records || hurries);
}

/* ---- Entrances ---- */

void attach_attend(const void *caller)
{
    if (LOAD(attach.process) == 0 || LOAD(attach.loading) == LOADING_RUNS ||
        sys_now() < LOAD(attach.next_check) || !lock_is_free(&attach.lock) || !reentry_enter())
        return;
    reentry_leave();
    int saved = errno;
    /* A vfork child has the wrong pid. */
    if (LOAD(attach.process) == getpid() && section_has_stack_room()) {
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        if (lock_try(&attach.lock)) {
            step(caller);
            lock_drop(&attach.lock);
        }
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    errno = saved;
}

void attach_poll(size_t bytes)
{
    bool is_brief = !LOAD(process_heap.live.was_tried) && LOAD(attach.polled) < BYTES_FOR_A_PAGE &&
                    __atomic_add_fetch(&attach.polled, bytes, __ATOMIC_RELAXED) < BYTES_FOR_A_PAGE;
    if (!is_brief && attach_is_due(&process_heap.live))
        attach_attend(NULL);
}

void attach_enable(void)
{
    attach.state = ATTACH_READY;
    small_blocks_attend = attach_attend;
    STORE(attach.process, getpid());
}

void attach_before_fork(void)
{
    lock_take(&attach.lock);
    if (LOAD(process_heap.live.was_tried))
        STORE(attach.polled, BYTES_FOR_A_PAGE);
    /* The child would find a library half loaded. But the loader may be waiting for this thread. */
    uint64_t deadline = sys_now() + NS_PER_SECOND;
    while (LOAD(attach.loading) == LOADING_RUNS && sys_now() < deadline)
        syscall(SYS_sched_yield);
}

void attach_after_fork_in_parent(void)
{
    lock_drop(&attach.lock);
}

void attach_after_fork_in_child(void)
{
    attach.lock = (struct lock){0};
    attach.is_forked = true;
    attach.is_waiting = false;
    attach.taken = 0;
    attach.state = attach.state == ATTACH_RECORDING ? ATTACH_RECORDING : ATTACH_READY;
    attach.loading = attach.loading == LOADING_DONE ? LOADING_DONE : LOADING_NOT_BEGUN;
    attach.process = attach.process != 0 ? getpid() : 0;
}
