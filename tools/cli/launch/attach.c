#include "cli/launch/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/inspection.h"
#include "cli/launch/guest_folders.h"
#include "live/fields.h"
#include "live/monitor.h"
#include "live/retention.h"
#include "reader/folder.h"
#include "util/log.h"

#define SHORTEST_ROUND (25 * NS_PER_MS)
#define ROUND_SHARE 50
#define PATIENCE (3 * NS_PER_SECOND)
#define MOST_COMPLAINTS 8

enum progress {
    PROGRESS_NONE,
    PROGRESS_ASKED,
    PROGRESS_RECORDING,
    PROGRESS_FAILED
};

struct target {
    struct member member;
    bool is_preloaded;
    int segment; /* that was asked, or -1; a process gets another with exec */
    uid_t user;  /* that it ran as then */
    uint32_t ticket;
    enum progress progress;
};

struct attachment {
    char *folder; /* absolute; it is also the working directory */
    struct attach_request request;
    struct scope scope;
    struct guest_folders guests;
    ARRAY(struct target) targets;
    size_t recorded, complaints;
};

/* ---- Who can be asked ---- */

static bool is_preloaded(uint64_t pid)
{
    struct presence presence = presence_of(pid);
    /* Without the right to read its mappings, its page will tell. */
    bool may_be = presence.is_preloaded || presence.error == EACCES || presence.error == EPERM;
    presence_free(&presence);
    return may_be && pid != (uint64_t)getpid();
}

static struct scope descendants_of(uint64_t pid)
{
    return scope_open_at(&pid, 1, &(struct cgroup_state){0});
}

bool attach_is_possible(uint64_t pid)
{
    struct contents contents;
    uint64_t leader = value_of(read_of(pid, "status", &contents), "tgid");
    if (leader != pid) {
        if (leader == 0)
            log_line("there is no process %lu", pid);
        else
            log_line("%lu is a thread (name its process, %lu)", pid, leader);
        return false;
    }
    if (geteuid() != 0 && user_of(pid) != geteuid()) {
        log_line("process %lu is another user's (run this as that user, or as root)", pid);
        return false;
    }
    struct scope scope = descendants_of(pid);
    size_t preloaded = 0;
    size_t near = 0;
    for (size_t index = 0; index < scope.members.count; index++) {
        uint64_t one = scope.members.items[index].pid;
        bool has_tarn = is_preloaded(one);
        preloaded += has_tarn;
        near += has_tarn && shares_namespace(one, "ipc") && shares_namespace(one, "pid");
    }
    scope_close(&scope);
    if (preloaded == 0)
        log_line("process %lu does not run under tarn (start it with tarn run; tarn inspect works "
                 "without)",
                 pid);
    else if (near == 0)
        log_line("process %lu is in another container (run this inside it, as with docker exec or "
                 "kubectl exec)",
                 pid);
    return near != 0;
}

/* ---- Asking ---- */

static void ask(struct attachment *attachment, struct target *target, struct attach_box *box)
{
    target->user = user_of(target->member.pid);
    bool is_guest = geteuid() == 0 && target->user != 0;
    char *name = is_guest ? guest_folder_open(&attachment->guests, target->user) : NULL;
    if (is_guest && name == NULL)
        log_line("cannot make a folder for user %u in %s: %s", target->user, attachment->folder,
                 strerror(errno));
    box->request = attachment->request;
    snprintf(box->request.folder, sizeof box->request.folder, "%s%s%s", attachment->folder,
             name != NULL ? "/" : "", name != NULL ? name : "");
    free(name);
    target->ticket = __atomic_add_fetch(&box->asked, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&box->is_quiet, false, __ATOMIC_SEQ_CST);
    target->progress = PROGRESS_ASKED;
}

static void complain(struct attachment *attachment, struct target *target, uint32_t state,
                     int error)
{
    uint64_t pid = target->member.pid;
    target->progress = PROGRESS_FAILED;
    if (attachment->complaints++ >= MOST_COMPLAINTS)
        return;
    if (state == ATTACH_RECORDING)
        log_line("process %lu is already recording (tarn report reads a recording as it is made)",
                 pid);
    else if (state == ATTACH_REFUSED)
        log_line("process %lu refuses, as it has changed its user or has special privileges", pid);
    else if (state == ATTACH_FAILED)
        log_line("process %lu gave up recording: %s", pid,
                 error == ENOBUFS ? "the window is too small for its live buffers"
                                  : strerror(error));
    else if (!shares_namespace(pid, "mnt"))
        log_line(
            "process %lu cannot reach %s, as it has other mounts (choose with -o a folder that "
            "both see under one path)",
            pid, attachment->folder);
    else
        log_line("process %lu cannot reach %s: %s (choose with -o a folder that user %u can reach)",
                 pid, attachment->folder, strerror(error), target->user);
}

static void attend(struct attachment *attachment, struct target *target, struct attach_box *box)
{
    bool is_answered =
        (int32_t)(__atomic_load_n(&box->answered, __ATOMIC_ACQUIRE) - target->ticket) >= 0;
    uint32_t state = __atomic_load_n(&box->state, __ATOMIC_ACQUIRE);
    /* A recording from the start never ends, so there is no need to wait for the answer. */
    if (target->progress == PROGRESS_NONE && (state != ATTACH_RECORDING || box->serving != 0)) {
        ask(attachment, target, box);
    } else if (state == ATTACH_RECORDING && box->serving == attachment->request.inode) {
        attachment->recorded += is_answered && target->progress != PROGRESS_RECORDING;
        target->progress = is_answered ? PROGRESS_RECORDING : target->progress;
    } else if (target->progress == PROGRESS_NONE ||
               (is_answered && target->progress != PROGRESS_FAILED)) {
        /* A worker that has since dropped its privileges needs another folder. */
        uid_t user = user_of(target->member.pid);
        if (state != ATTACH_RECORDING && user != target->user && user != (uid_t)-1)
            ask(attachment, target, box);
        else
            complain(attachment, target, state, (int)box->error);
    }
}

static void visit(struct attachment *attachment, struct target *target, struct live_segment segment)
{
    /* A pid that comes again may find a stranger's segment under its number. */
    if (segment.id != target->segment && segment.creator != 0 &&
        segment.creator != user_of(target->member.pid))
        return;
    struct live_page *page = shmat(segment.id, NULL, 0);
    if ((intptr_t)page == -1)
        return;
    if (page->magic == LIVE_MAGIC) {
        if (segment.id != target->segment)
            *target = (struct target){target->member, true, segment.id, .progress = PROGRESS_NONE};
        attend(attachment, target, &page->attach);
    }
    shmdt(page);
}

static void follow_members(struct attachment *attachment)
{
    scope_refresh(&attachment->scope);
    __typeof__(attachment->targets) old = attachment->targets;
    memset(&attachment->targets, 0, sizeof attachment->targets);
    for (size_t index = 0; index < attachment->scope.members.count; index++) {
        struct member member = attachment->scope.members.items[index];
        size_t place = 0;
        while (place < old.count && memcmp(&old.items[place].member, &member, sizeof member) != 0)
            place++;
        *ARRAY_PUSH(attachment->targets) =
            place < old.count ? old.items[place]
                              : (struct target){member, is_preloaded(member.pid), .segment = -1};
    }
    free(old.items);
}

/* Returns whether there is anything left to wait for. */
static bool do_round(struct attachment *attachment)
{
    follow_members(attachment);
    struct live_segments segments = live_segments_find();
    bool has_hope = attachment->recorded != 0;
    for (size_t index = 0; index < attachment->targets.count; index++) {
        struct target *target = &attachment->targets.items[index];
        for (size_t place = 0; place < segments.all.count; place++)
            if ((uint64_t)segments.all.items[place].pid == target->member.pid)
                visit(attachment, target, segments.all.items[place]);
        has_hope |= target->is_preloaded && target->progress != PROGRESS_FAILED;
    }
    free(segments.all.items);
    /* A parent that only waits would otherwise hide that all its workers have failed. */
    bool is_asking = attachment->complaints == 0 || attachment->recorded != 0;
    for (size_t index = 0; index < attachment->targets.count; index++)
        is_asking |= attachment->targets.items[index].progress == PROGRESS_ASKED;
    return has_hope && is_asking && scope_glance(&attachment->scope).resident != 0;
}

static void name_silent(const struct attachment *attachment, const char *verb)
{
    char pids[64];
    struct text text = TEXT_OVER(pids);
    size_t count = 0;
    for (size_t index = 0; index < attachment->targets.count; index++) {
        const struct target *target = &attachment->targets.items[index];
        if (!target->is_preloaded || target->progress > PROGRESS_ASKED)
            continue;
        if (count++ < 4)
            text_add(&text, "%s%lu", count != 1 ? ", " : "", target->member.pid);
    }
    if (count != 0)
        log_line("no answer %sfrom process%s %s%s: a process notices only as it allocates, so not "
                 "while it is idle, and never under --no-top",
                 verb, count != 1 ? "es" : "", pids, count > 4 ? " and others" : "");
}

static void keep_asking(struct attachment *attachment, uint64_t duration, const sigset_t *signals)
{
    uint64_t start = clock_now();
    uint64_t end = duration != 0 ? start + min_size(duration, INT64_MAX) : UINT64_MAX;
    bool has_waited = false;
    for (uint64_t now = start; do_round(attachment) && now < end; now = clock_now()) {
        uint64_t pause = max_size(SHORTEST_ROUND, (clock_now() - now) * ROUND_SHARE);
        pause = min_size(min_size(pause, NS_PER_SECOND - 1), excess(end, clock_now()));
        if (!has_waited && attachment->recorded == 0 && now > start + PATIENCE) {
            name_silent(attachment, "yet ");
            has_waited = true;
        }
        if (sigtimedwait(signals, NULL, &(struct timespec){0, (long)pause}) > 0) {
            do_round(attachment);
            break;
        }
    }
    if (attachment->recorded != 0 || attachment->complaints == 0)
        name_silent(attachment, "");
}

/* ---- The folder ---- */

/* From here on it goes by no name that another user could change. */
static bool enter_folder(struct attachment *attachment, const char *folder)
{
    struct stat status;
    bool is_there = chdir(folder) == 0 && stat(".", &status) == 0 &&
                    (attachment->folder = getcwd(NULL, 0)) != NULL;
    if (!is_there || strlen(attachment->folder) + sizeof "/user-4294967295" > ATTACH_MAX_PATH)
        log_line("cannot record into %s: %s", folder, strerror(is_there ? ENAMETOOLONG : errno));
    else if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        log_line("other users can write to %s (choose a new folder with -o)", folder);
    else
        return true;
    return false;
}

/* Returns it locked, or -1. */
static int create_control(struct attachment *attachment, bool is_paused)
{
    const char state[] = {is_paused ? CONTROL_STOPPED : CONTROL_STARTED, '\n'};
    int file = open(CONTROL_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat status;
    if (file < 0 || write(file, state, sizeof state) != sizeof state || fstat(file, &status) != 0 ||
        flock(file, LOCK_EX) != 0) {
        log_line("cannot record into %s: %s", attachment->folder, strerror(errno));
        if (file >= 0)
            close(file);
        return -1;
    }
    attachment->request.device = status.st_dev;
    attachment->request.inode = status.st_ino;
    return file;
}

static void record_with(struct attachment *attachment, uint64_t pid, uint64_t duration, int control)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    attachment->scope = descendants_of(pid);
    struct scope covered = inspection_scope(&pid, 1);
    struct monitor *monitor = monitor_open(".", attachment->request.window, &covered);
    if (monitor == NULL)
        scope_close(&covered);
    monitor_start(monitor);
    keep_asking(attachment, duration, &signals);
    monitor_close(monitor);
    /* This ends the events at once. Each process cleans up when it next finds the lock gone. */
    if (pwrite(control, &(char){CONTROL_STOPPED}, 1, 0) != 1)
        log_line("cannot stop the recording in %s at once: %s", attachment->folder,
                 strerror(errno));
    close(control);
    guest_folders_close(&attachment->guests);
    scope_close(&attachment->scope);
    free(attachment->targets.items);
}

bool attach_record(uint64_t pid, uint64_t duration, const char *folder,
                   const struct options *options)
{
    struct attachment attachment = {
        .request = {.window = options->window, .sample = options->sample}};
    int home = open(".", O_PATH | O_CLOEXEC);
    int control =
        enter_folder(&attachment, folder) ? create_control(&attachment, options->paused) : -1;
    if (control >= 0)
        record_with(&attachment, pid, duration, control);
    /* A process has its file a moment before it answers. */
    bool has_recorded = control >= 0 && folder_holds_recording(".");
    if (control >= 0 && !has_recorded)
        retention_drop_empty_run(".");
    if (home >= 0 && fchdir(home) != 0)
        log_line("cannot return from %s: %s", folder, strerror(errno));
    close(home);
    free(attachment.folder);
    return has_recorded;
}
