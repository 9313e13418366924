#include "live/schedule.h"

#include "base/clock.h"
#include "live/kept_readings.h"

#define GLANCE_PERIOD (20 * NS_PER_MS)
#define SHORTEST_PERIOD (250 * NS_PER_MS)
#define CHEAP_READING (5 * NS_PER_MS)
#define LONGEST_PERIOD (30 * NS_PER_SECOND)

/* The fraction of the time that goes to readings of new highs, which may run ahead by the burst. */
#define HIGH_SHARE 15
#define HIGH_BURST (3 * NS_PER_SECOND)

/* And to the routine ones, early in a recording that may be brief. */
#define BRIEF_SHARE 40
#define BRIEF_START (30 * NS_PER_SECOND)

#define PLATEAU_TIME NS_PER_SECOND
#define LOWEST_PLATEAU (32 * MIB)

bool schedule_is_plateau(const struct schedule *schedule, const struct scope *scope)
{
    return scope->members.count > 1 && clock_now() >= schedule->level_since + PLATEAU_TIME &&
           schedule->level > max_size(schedule->plateau + schedule->plateau / 20, LOWEST_PLATEAU);
}

/* Whether either figure is more than this many thousandths of its highest. */
static bool passes(const struct schedule *schedule, struct glance now, uint64_t thousandths)
{
    return now.resident * 1000 > schedule->highest.resident * thousandths ||
           now.charge * 1000 > schedule->highest.charge * thousandths;
}

/* A clear new high is read whatever that costs, since there can be only so many. */
bool schedule_is_due(const struct schedule *schedule, const struct scope *scope,
                     struct glance glance, bool is_asked)
{
    /* Whoever reads a process as it is killed is left to free its memory. The kernel then finds no
     * dying process and no room, and kills another. So there is no reading just before a kill. */
    uint64_t rise = excess(glance.resident, schedule->last_resident);
    if (scope_is_near_limit(scope, scope->limit / 32 + 2 * min_size(rise, scope->limit / 8)))
        return false;
    uint64_t now = clock_now();
    if (passes(schedule, glance, is_asked ? 1015 : 1200) || now >= schedule->next_routine ||
        schedule_is_plateau(schedule, scope))
        return true;
    /* A kill frees much. */
    if (glance.resident < schedule->last_resident && scope_count_kills(scope) != schedule->kills)
        return true;
    bool may_have_copied = glance.faulted > schedule->faulted + (schedule->highest_total / 50
                                                                 << schedule->idle_faults);
    return schedule->paid_until < now + HIGH_BURST &&
           (may_have_copied ||
            passes(schedule, glance,
                   is_asked && (schedule->wants_asking || schedule->is_cheap) ? 980 : 1010));
}

bool schedule_note_reading(struct schedule *schedule, struct glance glance, uint64_t total,
                           bool is_asked, uint64_t cost)
{
    bool is_higher = total > schedule->highest_total + schedule->highest_total / 200;
    schedule->idle_faults =
        is_higher ? 0
                  : schedule->idle_faults +
                        (schedule->idle_faults < 16 &&
                         glance.faulted > schedule->faulted + schedule->highest_total / 50);
    schedule->highest_total = max_size(schedule->highest_total, total);
    schedule->faulted = glance.faulted;

    schedule->highest.resident = max_size(schedule->highest.resident, glance.resident);
    schedule->highest.charge = max_size(schedule->highest.charge, glance.charge);
    bool is_unasked_high = !is_asked && glance.resident * 1000 > schedule->highest_asked * 1010;
    schedule->wants_asking = is_unasked_high || (schedule->wants_asking && !is_asked);
    if (is_unasked_high || is_asked)
        schedule->highest_asked = max_size(schedule->highest_asked, glance.resident);

    uint64_t now = clock_now();
    schedule->is_cheap = cost < CHEAP_READING;
    uint64_t period = min_size((now - schedule->start_time) / MOST_KEPT, LONGEST_PERIOD);
    schedule->paid_until = max_size(schedule->paid_until, now) + cost * HIGH_SHARE;
    schedule->paid_until = min_size(schedule->paid_until, now + HIGH_BURST + cost * HIGH_SHARE);
    uint64_t share = schedule->is_cheap ? ROUTINE_SHARE / 4 : ROUTINE_SHARE;
    if (schedule->is_brief && now < schedule->start_time + BRIEF_START)
        share = BRIEF_SHARE;
    schedule->next_routine = now + max_size(max_size(period, SHORTEST_PERIOD), cost * share);
    return is_unasked_high;
}

uint64_t schedule_note_glance(struct schedule *schedule, struct glance glance, uint64_t cost)
{
    bool is_rising = glance.resident > schedule->last_resident + MIB;
    schedule->last_resident = glance.resident;
    if (glance.resident + glance.of_files > schedule->level + schedule->level / 100) {
        schedule->level = glance.resident + glance.of_files;
        schedule->level_since = clock_now();
    }
    return min_size(max_size(GLANCE_PERIOD, cost * (is_rising ? ROUTINE_SHARE / 4 : ROUTINE_SHARE)),
                    SHORTEST_PERIOD / 2);
}
