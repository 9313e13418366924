#include "passes/account/account.h"

#include <stdlib.h>
#include <string.h>

#include "model/sums.h"
#include "passes/account/anonymous.h"
#include "passes/account/files.h"
#include "passes/account/growth.h"
#include "passes/account/lineage.h"
#include "passes/rows.h"

#define LEAST_REQUESTS 6

/* A reading is of no use if it is of another run, or if a window has dropped its events. */
static bool has_events(const struct model *model, const struct reading *reading)
{
    bool has_any = false;
    for (size_t index = 0; index < reading->processes.count; index++) {
        const struct process_reading *process = &reading->processes.items[index];
        const struct process *recording = lineage_recording(model, process, process->time);
        if (recording != NULL && recording->holdings.known_since > process->time)
            return false;
        has_any |= recording != NULL;
    }
    return has_any;
}

static void add_reading(struct ledger *ledger, const struct model *model,
                        const struct reading *reading, uint64_t time_zero)
{
    struct account_point point = {.time = excess(reading->time, time_zero),
                                  .total = reading_total(reading),
                                  .reading = reading};
    for (size_t index = 0; index < reading->processes.count; index++) {
        account_anonymous(ledger, model, reading, &reading->processes.items[index]);
        point.process_count += !reading->processes.items[index].is_reader;
    }
    account_files(ledger, reading);
    account_kernel(ledger, reading);
    ledger_close_point(ledger, point);
}

/* What a process can tell of itself. */
static void add_sample(struct ledger *ledger, const struct resident *resident)
{
    ledger_add_named(ledger, OWNER_BUFFERS, "live buffers", (double)resident->parts[PART_LIVE]);
    ledger_add_named(ledger, OWNER_IDLE, WORKSPACE_IDLE, (double)resident->parts[PART_IDLE]);
    ledger_add_named(ledger, OWNER_FILES, "libraries and other mapped files",
                     (double)resident->parts[PART_FILES]);
    ledger_close_point(ledger,
                       (struct account_point){resident->time, resident->bytes, .process_count = 1});
}

static uint64_t in_use(const struct account_point *point)
{
    return point->total - point->unexplained - point->kinds[OWNER_IDLE] -
           point->kinds[OWNER_PAGE_CACHE];
}

static uint64_t allocated(const struct account_point *point)
{
    uint64_t sum = 0;
    for (enum owner_kind kind = 0; kind <= OWNER_COPIED; kind++)
        sum += point->kinds[kind];
    return sum;
}

/* The process whose requests went on longest, and when its last one ended; or NULL. */
static const struct process *last_server(const struct model *model, uint64_t *time)
{
    const struct process *last = NULL;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        const struct cycles *cycles = &process->cycles;
        if (cycles->count < LEAST_REQUESTS || cycles->cut_off || cycles->listed.count == 0)
            continue;
        const struct cycle *cycle = &cycles->listed.items[cycles->listed.count - 1];
        uint64_t end =
            process->header.monotonic_clock + (cycles->count == cycles->listed.count
                                                   ? cycle->start + cycle->stats.of[STAT_DURATION]
                                                   : process->last_time);
        if (last == NULL || end > *time) {
            last = process;
            *time = end;
        }
    }
    return last;
}

/* From the last point up to that time, the last one before many more pages were copied. */
static size_t last_before_copying(const struct account *account, uint64_t time)
{
    const struct account_point *points = account->points.items;
    size_t last = account->points.count - 1;
    while (last != 0 && points[last].reading->time > time)
        last--;
    uint64_t copied = points[last].kinds[OWNER_COPIED] + points[last].total / 50;
    while (last + 1 < account->points.count && points[last + 1].kinds[OWNER_COPIED] <= copied)
        last++;
    return last;
}

/* The last point before the program begins to give everything back. A forked worker that shuts
 * down first copies the pages of all that it frees, so its end is that of its last request.
 * Sets `is_copying` if the last to serve was such a worker. One that ends by a signal or _exit
 * frees nothing. */
static size_t find_end(const struct model *model, bool *is_copying)
{
    const struct account *account = &model->account;
    const struct account_point *points = account->points.items;
    uint64_t served = 0;
    const struct process *server = last_server(model, &served);
    *is_copying = server != NULL && (server->header.flags & RECORDING_FORKED) != 0 &&
                  server->ending == ENDING_EXIT;
    size_t end = *is_copying ? last_before_copying(account, served) : account->points.count - 1;
    uint64_t most = 0;
    for (size_t index = 0; index <= end; index++)
        if (points[index].time >= points[end].time / 3 * 2)
            most = max_size(most, allocated(&points[index]));
    while (end != 0 && allocated(&points[end]) < most - most / 20)
        end--;
    return end;
}

static size_t highest_of(const struct account_point *points, size_t count)
{
    size_t highest = 0;
    for (size_t index = 0; index < count; index++)
        highest = points[index].total > points[highest].total ? index : highest;
    return highest;
}

/* The total stays at its highest while freed memory lies idle, which says less of the cause. And
 * libraries page in code to shut down, when the program has already freed what it held. */
static size_t find_peak(const struct account *account, bool is_copying)
{
    const struct account_point *points = account->points.items;
    size_t peak = highest_of(points, account->points.count);
    size_t running = highest_of(points, account->end + 1);
    uint64_t rise = points[peak].total - points[running].total;
    uint64_t files =
        excess(points[peak].kinds[OWNER_FILES] + points[peak].kinds[OWNER_PAGE_CACHE],
               points[running].kinds[OWNER_FILES] + points[running].kinds[OWNER_PAGE_CACHE]);
    if (is_copying || (rise <= files && rise < points[running].total / 4))
        peak = running;
    uint64_t least = points[peak].total - points[peak].total / 100;
    for (size_t index = 0, last = max_size(peak, account->end); index <= last; index++)
        if (points[index].total >= least && in_use(&points[index]) > in_use(&points[peak]))
            peak = index;
    return peak;
}

static int by_peak(const void *a, const void *b)
{
    const struct owner *first = a;
    const struct owner *second = b;
    int order = larger_first(first->peak.bytes, second->peak.bytes);
    order = order != 0 ? order : larger_first(second->kind, first->kind);
    return order != 0 ? order : strcmp(first->name, second->name);
}

static void finish_owners(struct account *account)
{
    for (size_t index = 0; index < account->owners.count; index++) {
        struct owner *owner = &account->owners.items[index];
        owner->peak = owner->shares[account->peak];
        owner->type = owner->peak.type;
        if (owner->name == NULL) {
            char *label = site_label(owner->site);
            char *name =
                must_format("%s%s", owner->kind == OWNER_IDLE ? "last used by " : "", label);
            owner->name = intern_string(&account->strings, name);
            free(name);
            free(label);
        }
    }
    ARRAY_SORT(account->owners, by_peak);
}

static void add_history(struct account *account, const struct history *history, uint64_t time_zero)
{
    for (size_t index = 0; index < history->points.count; index++) {
        const uint64_t *of = history->points.items[index].of;
        struct account_point point = {.time = excess(history->start + of[HISTORY_TIME], time_zero),
                                      .total = of[HISTORY_TOTAL],
                                      .unexplained = of[HISTORY_TOTAL],
                                      .process_count = of[HISTORY_PROCESSES]};
        for (size_t column = HISTORY_BUFFERS; column < HISTORY_COLUMN_COUNT; column++) {
            for (enum owner_kind kind = 0; kind < OWNER_KIND_COUNT; kind++) {
                if (strcmp(HISTORY_KEYS[column], OWNER_KIND_KEYS[kind]) != 0)
                    continue;
                point.kinds[kind] = min_size(of[column], point.unexplained);
                point.unexplained -= point.kinds[kind];
            }
        }
        *ARRAY_PUSH(account->history) = point;
    }
}

void account_build(struct model *model)
{
    struct account *account = &model->account;
    struct ledger ledger = {account, .most_points = model->readings.all.count + 1};
    uint64_t time_zero = UINT64_MAX;
    for (size_t index = 0; index < model->processes.count; index++)
        time_zero = min_size(time_zero, model->processes.items[index].header.monotonic_clock);
    if (model->history.points.count != 0)
        time_zero = min_size(time_zero, model->history.start);
    add_history(account, &model->history, time_zero);
    for (size_t index = 0; index < model->readings.all.count; index++)
        if (model->is_live || has_events(model, &model->readings.all.items[index]))
            add_reading(&ledger, model, &model->readings.all.items[index], time_zero);
    if (account->points.count == 0 && model_largest(model)->resident.bytes != 0)
        add_sample(&ledger, &model_largest(model)->resident);
    ledger_free(&ledger);
    if (account->points.count == 0)
        return;

    bool is_copying;
    account->end = find_end(model, &is_copying);
    account->peak = find_peak(account, is_copying);
    const struct reading *reading = account->points.items[account->peak].reading;
    account->scope = reading == NULL                 ? ACCOUNT_SAMPLE
                     : reading->container.total != 0 ? ACCOUNT_CONTAINER
                                                     : ACCOUNT_PROCESSES;
    account->limit = reading != NULL ? reading->container.limit : 0;
    finish_owners(account);
    account_find_growth(account);
}
