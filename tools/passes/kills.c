#include "passes/kills.h"

#include <math.h>

#include "passes/account/lineage.h"
#include "passes/account/segments.h"

#define PACE_READINGS 4
#define LONGEST_PACE (10 * NS_PER_SECOND) /* a process that outlives this has not kept it up */

/* The kernel kills the largest, and counts the kill before the victim has gone. */
static const struct process_reading *
victim_in(const struct model *model, const struct reading *before, const struct reading *later)
{
    const struct process_reading *victim = NULL;
    for (size_t index = 0; index < before->processes.count; index++) {
        const struct process_reading *seen = &before->processes.items[index];
        const struct process *process = lineage_recording(model, seen, seen->time);
        if (process != NULL && process->ending == ENDING_UNKNOWN &&
            (later == NULL || reading_find(later, seen->pid) == NULL) &&
            (victim == NULL || seen->bytes > victim->bytes))
            victim = seen;
    }
    return victim;
}

/* Of what it held at its end, the latest allocation that is large and was not resident in full. */
static void find_filling(struct kill *kill, const struct process_reading *seen, uint64_t charged)
{
    const struct holdings *holdings = &kill->process->holdings;
    for (size_t index = 0; index < holdings->all.count; index++) {
        const struct holding *holding = &holdings->all.items[index];
        if (holding->until != UINT64_MAX || holding->size < max_size(kill->limit, charged) / 10 ||
            holding->source.kind == DOMAIN_DEVICE ||
            (kill->filling != NULL && holding->made < kill->filling->made))
            continue;
        struct charge charge = charge_of(seen, holding->address, holding->address + holding->size);
        uint64_t resident = (uint64_t)charge_total(charge);
        /* One that has long lain untouched is a reserve, as a runtime's arena is. */
        uint64_t age =
            excess(kill->process->header.monotonic_clock + kill->process->last_time, holding->made);
        if (resident < holding->size - holding->size / 10 && age < NS_PER_SECOND) {
            kill->filling = holding;
            kill->need = charged + holding->size - resident;
        }
    }
}

static struct kill kill_before(const struct model *model, uint64_t time,
                               const struct reading *later, uint64_t limit)
{
    const struct account *account = &model->account;
    struct kill kill = {.limit = limit, .point = account->points.count};
    while (kill.point != 0 && account->points.items[kill.point - 1].reading->time >= time)
        kill.point--;
    if (kill.point-- == 0)
        return kill;
    const struct account_point *point = &account->points.items[kill.point];
    const struct process_reading *seen = victim_in(model, point->reading, later);
    if (seen == NULL)
        return kill;
    kill.process = lineage_recording(model, seen, seen->time);
    kill.need = account_unreclaimable(point);
    find_filling(&kill, seen, kill.need);
    return kill;
}

/* Readings stop short of the limit, the sooner the faster memory rises, but the process's own
 * recording goes on. This is what it will have added by its end, at the pace of the last readings.
 */
static uint64_t rise_after(const struct account *account, const struct kill *kill)
{
    const struct account_point *last = &account->points.items[kill->point];
    const struct account_point *earlier = last - min_size(kill->point, PACE_READINGS);
    uint64_t span = excess(last->reading->time, earlier->reading->time);
    uint64_t unread = excess(kill->process->header.monotonic_clock + kill->process->last_time,
                             last->reading->time);
    uint64_t rise = excess(account_unreclaimable(last), account_unreclaimable(earlier));
    double more = (double)rise * (double)min_size(unread, LONGEST_PACE) / (double)max_size(span, 1);
    return span != 0 ? (uint64_t)fmin(more, (double)min_size(kill->limit, SIZE_CEILING)) : 0;
}

struct kill kills_find(const struct model *model)
{
    struct kill first = {0};
    if (model->account.scope <= ACCOUNT_SAMPLE)
        return first;
    const struct reading *all = model->readings.all.items;
    const struct reading *last = &all[model->readings.all.count - 1];
    for (const struct reading *reading = all; reading <= last; reading++) {
        if (first.process == NULL && reading->kills != 0)
            first =
                kill_before(model, reading->time, reading + (reading != last), reading->kill_limit);
        first.count += reading->kills;
        first.is_certain = true;
    }
    uint64_t limit = last->container.limit;
    if (first.process == NULL && last->is_last == 0 && limit != 0) {
        first = kill_before(model, UINT64_MAX, NULL, limit);
        first.count = 1;
        bool is_close = first.process != NULL && first.need >= limit - limit / 4;
        if (!is_close || first.need + rise_after(&model->account, &first) < limit - limit / 16)
            first.process = NULL;
    }
    first.need = max_size(first.need, first.limit);
    return first;
}
