#include "live/duplicates.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/digest.h"
#include "live/process_list.h"

#define LEAST_BYTES (8 * MIB)
#define LINE_SIZE 64
#define PAGES_AT_ONCE 256
#define MOST_SAMPLES 32768

struct sample {
    uint64_t digest;
    uint64_t pid;
};

/* Pages are sampled by their digests, so that all processes choose the same ones. */
struct samples {
    uint64_t period;
    ARRAY(struct sample) all;
};

static void add_sample(struct samples *samples, struct sample sample)
{
    if (sample.digest % samples->period != 0)
        return;
    *ARRAY_PUSH(samples->all) = sample;
    while (samples->all.count >= MOST_SAMPLES && samples->period < GIB) {
        samples->period *= 2;
        size_t kept = 0;
        for (size_t index = 0; index < samples->all.count; index++)
            if (samples->all.items[index].digest % samples->period == 0)
                samples->all.items[kept++] = samples->all.items[index];
        samples->all.count = kept;
    }
}

static void sample_run(struct samples *samples, uint64_t pid, const struct page_run *run)
{
    static const char ZEROS[LINE_SIZE];
    uint64_t page = (uint64_t)getpagesize();
    char lines[PAGES_AT_ONCE][LINE_SIZE];
    struct iovec places[PAGES_AT_ONCE];
    for (uint64_t at = 0; at < run->size;) {
        size_t count = 0;
        for (; count < PAGES_AT_ONCE && at < run->size; at += page)
            places[count++] = (struct iovec){(void *)(run->start + at + page / 2), LINE_SIZE};
        ssize_t length =
            process_vm_readv((pid_t)pid, &(struct iovec){lines, sizeof lines}, 1, places, count, 0);
        for (ssize_t index = 0; index < length / LINE_SIZE; index++) {
            uint64_t digest = digest_bytes(0, (struct slice){lines[index], LINE_SIZE});
            if (memcmp(lines[index], ZEROS, LINE_SIZE) != 0)
                add_sample(samples, (struct sample){digest, pid});
        }
    }
}

/* Reading a page that a fork shares would copy it. With no `samples`, this only counts the bytes.
 */
static uint64_t sample_process(struct samples *samples, const struct process_reading *process,
                               const struct process_list *list)
{
    const struct live_process *live = process_list_find(list, (pid_t)process->pid);
    uint64_t bytes = 0;
    for (size_t index = 0; live != NULL && index < process->runs.count; index++) {
        const struct page_run *run = &process->runs.items[index];
        if (run->exclusive != run->size ||
            run->start - live->workspace.base >= live->workspace.range)
            continue;
        bytes += run->size;
        if (samples != NULL)
            sample_run(samples, process->pid, run);
    }
    return bytes;
}

static int by_digest_and_pid(const void *a, const void *b)
{
    const struct sample *first = a;
    const struct sample *second = b;
    if (first->digest != second->digest)
        return first->digest < second->digest ? -1 : 1;
    return (first->pid > second->pid) - (first->pid < second->pid);
}

/* Of each content, as many pages stay as any one process has. */
static uint64_t count_surplus(struct samples *samples)
{
    ARRAY_SORT(samples->all, by_digest_and_pid);
    uint64_t surplus = 0;
    const struct sample *all = samples->all.items;
    for (size_t index = 0, own = 0, most = 0; index < samples->all.count; index++) {
        bool is_same = index != 0 && all[index].digest == all[index - 1].digest;
        own = is_same && all[index].pid == all[index - 1].pid ? own + 1 : 1;
        most = is_same ? most : 0;
        surplus += own <= most;
        most = max_size(most, own);
    }
    return surplus;
}

uint64_t duplicates_measure(const struct reading *reading)
{
    const struct process_reading *processes = reading->processes.items;
    struct process_list list = {0};
    if (reading->processes.count > 1)
        process_list_read(&list, NULL, 0);
    size_t large = 0;
    for (size_t index = 0; index < reading->processes.count; index++)
        large += sample_process(NULL, &processes[index], &list) >= LEAST_BYTES;
    struct samples samples = {.period = 1};
    for (size_t index = 0; large > 1 && index < reading->processes.count; index++)
        sample_process(&samples, &processes[index], &list);
    uint64_t bytes = count_surplus(&samples) * samples.period * (uint64_t)getpagesize();
    free(samples.all.items);
    process_list_free(&list);
    return bytes;
}
