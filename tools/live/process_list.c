#include "live/process_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "live/fields.h"
#include "util/words.h"

#define READ_TRIES 1000
#define MOST_IDS_TRIED 65536

/* A process that is stopped halfway through a change is read as it is. */
static void read_counters(const struct live_page *page, struct counters *counters)
{
    for (int tries = 0; tries < READ_TRIES; tries++) {
        uint64_t sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
        *counters = page->counters;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (sequence % 2 == 0 && sequence == __atomic_load_n(&page->sequence, __ATOMIC_RELAXED))
            return;
        sched_yield();
    }
}

static struct live_devices read_devices(const struct live_page *page)
{
    struct live_devices devices = {0};
    for (size_t number = 0; number < MOST_DEVICES; number++) {
        struct live_device one = page->devices[number];
        one.bus.text[sizeof one.bus.text - 1] = '\0';
        uint64_t allocated = min_size(one.levels.allocated, SIZE_CEILING);
        if (one.is_used != 0)
            devices.all[devices.count++] = (struct live_device){
                number,
                device_bus_of(one.bus.text),
                {allocated, max_size(min_size(one.levels.reserved, SIZE_CEILING), allocated),
                 min_size(one.levels.direct, SIZE_CEILING)},
                min_size(one.failures, SIZE_CEILING),
                1};
    }
    return devices;
}

void process_describe(struct live_process *process)
{
    struct contents contents;
    struct slice words = read_of((uint64_t)process->pid, "cmdline", &contents);
    struct text title = TEXT_OVER(process->title);
    struct text command = TEXT_OVER(process->command);
    for (size_t at = 0, position = 0; at < words.length && !title.cut; position++) {
        char *word = must_copy(words.data + at, strnlen(words.data + at, words.length - at));
        text_add(&title, "%s%s", position != 0 ? " " : "", title_word(word, position));
        text_add(&command, "%s%s", position != 0 ? " " : "", word);
        at += strlen(word) + 1;
        free(word);
    }
    struct slice sizes = read_of((uint64_t)process->pid, "statm", &contents);
    uint64_t page = (uint64_t)getpagesize();
    process->resident_bytes = field_of(sizes, 1) * page;
    process->anonymous_bytes = excess(process->resident_bytes, field_of(sizes, 2) * page);
}

bool process_peek(struct live_process *process, uint64_t address)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", process->pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct live_page page = {0};
    bool is_there = true;
    uint64_t before = 1;
    for (int tries = 0; is_there && tries < READ_TRIES; tries++, before = page.sequence) {
        is_there = pread(file, &page, sizeof page, (off_t)address) == sizeof page &&
                   page.magic == LIVE_MAGIC;
        if (is_there) {
            process->counters = page.counters;
            process->workspace = page.workspace;
            process->devices = read_devices(&page);
        }
        if (page.sequence == before && before % 2 == 0)
            break;
    }
    close(file);
    return is_there;
}

static void add_segment(struct process_list *list, int segment, pid_t pid)
{
    const struct live_page *page = shmat(segment, NULL, SHM_RDONLY);
    if ((intptr_t)page == -1)
        return;
    if (page->magic == LIVE_MAGIC) {
        struct live_process *process = ARRAY_PUSH(list->processes);
        *process = (struct live_process){
            .pid = pid, .workspace = page->workspace, .devices = read_devices(page)};
        read_counters(page, &process->counters);
        process_describe(process);
    }
    shmdt(page);
}

static bool is_wanted(pid_t pid, const pid_t *pids, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (pids[index] == pid)
            return true;
    }
    return count == 0;
}

static int by_footprint(const void *first, const void *second)
{
    const struct live_process *a = first;
    const struct live_process *b = second;
    uint64_t of_a = a->counters.of[COUNTER_FOOTPRINT_BYTES];
    uint64_t of_b = b->counters.of[COUNTER_FOOTPRINT_BYTES];
    return of_a != of_b ? (of_a < of_b) - (of_a > of_b) : a->pid - b->pid;
}

struct live_segments live_segments_find(void)
{
    struct live_segments segments = {0};
    struct shm_info totals = {0};
    int last = shmctl(0, SHM_INFO, (void *)&totals);
    /* gVisor takes an id for an index, and returns 0 from both calls. */
    int unseen = last == 0 ? totals.used_ids : 0;
    for (int index = 0; index <= last || (unseen > 0 && index < MOST_IDS_TRIED); index++) {
        struct shmid_ds status;
        int segment = shmctl(index, SHM_STAT, &status);
        unseen -= segment >= 0;
        segment = segment == 0 ? index : segment;
        /* A creator in another pid namespace reads as 0. */
        if (segment < 0 || status.shm_segsz != LIVE_SEGMENT_SIZE ||
            status.shm_perm.__key != IPC_PRIVATE || status.shm_cpid <= 0)
            continue;
        bool is_dead = kill(status.shm_cpid, 0) != 0 && errno == ESRCH;
        /* One that was killed between making its segment and marking it leaves it behind. */
        if (is_dead && status.shm_nattch == 0 && (status.shm_perm.mode & 0777) == 0600)
            shmctl(segment, IPC_RMID, NULL);
        else if (!is_dead)
            *ARRAY_PUSH(segments.all) =
                (struct live_segment){segment, status.shm_cpid, status.shm_perm.cuid};
    }
    return segments;
}

void process_list_read(struct process_list *list, const pid_t *pids, size_t pid_count)
{
    process_list_free(list);
    struct live_segments segments = live_segments_find();
    for (size_t index = 0; index < segments.all.count; index++) {
        /* Any user can make pages, and keep them until their pid comes again as another's. */
        struct live_segment one = segments.all.items[index];
        if (is_wanted(one.pid, pids, pid_count) && process_list_find(list, one.pid) == NULL &&
            (one.creator == 0 || one.creator == geteuid() ||
             one.creator == user_of((uint64_t)one.pid)))
            add_segment(list, one.id, one.pid);
    }
    free(segments.all.items);
    ARRAY_SORT(list->processes, by_footprint);
    list->time = clock_now();
}

const struct live_process *process_list_find(const struct process_list *list, pid_t pid)
{
    for (size_t index = 0; index < list->processes.count; index++) {
        if (list->processes.items[index].pid == pid)
            return &list->processes.items[index];
    }
    return NULL;
}

void process_list_keep(struct process_list *list, bool (*is_kept)(const struct live_process *))
{
    size_t count = 0;
    for (size_t index = 0; index < list->processes.count; index++)
        if (is_kept(&list->processes.items[index]))
            list->processes.items[count++] = list->processes.items[index];
    list->processes.count = count;
}

void process_list_add_cgroups(struct process_list *list)
{
    for (size_t index = 0; index < list->processes.count; index++) {
        struct live_process *process = &list->processes.items[index];
        char *name = cgroup_name_of((uint64_t)process->pid);
        for (process->cgroup = 0; process->cgroup < list->cgroups.count; process->cgroup++)
            if (strcmp(list->cgroups.items[process->cgroup].name, name) == 0)
                break;
        if (process->cgroup < list->cgroups.count) {
            free(name);
            continue;
        }
        /* The process may end meanwhile, and no two cgroups must be left with one name. */
        struct cgroup_state cgroup = cgroup_state_of((uint64_t)process->pid);
        free(cgroup.name);
        cgroup.name = name;
        *ARRAY_PUSH(list->cgroups) = cgroup;
    }
}

void process_list_free(struct process_list *list)
{
    for (size_t index = 0; index < list->cgroups.count; index++)
        cgroup_state_free(&list->cgroups.items[index]);
    free(list->cgroups.items);
    free(list->processes.items);
    *list = (struct process_list){0};
}
