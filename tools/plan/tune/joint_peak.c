#include "plan/tune/joint_peak.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"

/* Peaks within one slot count as simultaneous, since in the next run they may be. */
#define SLOT_TIME (250 * NS_PER_MS)

static void count_from(struct joint_peak *joint, uint64_t slot, uint64_t bytes)
{
    if (bytes != joint->counted)
        *ARRAY_PUSH(joint->changes) =
            (struct level_change){slot, (int64_t)(bytes - joint->counted)};
    joint->counted = bytes;
}

static void close_slot(struct joint_peak *joint)
{
    count_from(joint, joint->slot, joint->highest);
    count_from(joint, joint->slot + 1, joint->level);
    joint->highest = joint->level;
}

void joint_peak_note(struct joint_peak *joint, uint64_t time, uint64_t bytes)
{
    if (time / SLOT_TIME > joint->slot) {
        close_slot(joint);
        joint->slot = time / SLOT_TIME;
    }
    joint->level = bytes;
    joint->highest = max_size(joint->highest, bytes);
}

void joint_peak_end_process(struct joint_peak *joint, uint64_t time)
{
    joint_peak_note(joint, time, 0);
    close_slot(joint);
    joint->slot = 0;
}

/* Within a slot the falls come first, so that no partial sum is too high. */
static int by_slot(const void *first, const void *second)
{
    const struct level_change *a = first;
    const struct level_change *b = second;
    if (a->slot != b->slot)
        return a->slot < b->slot ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

uint64_t joint_peak_finish(struct joint_peak *joint)
{
    ARRAY_SORT(joint->changes, by_slot);
    uint64_t sum = 0;
    uint64_t peak = 0;
    for (size_t index = 0; index < joint->changes.count; index++) {
        sum += (uint64_t)joint->changes.items[index].bytes;
        if (sum <= INT64_MAX) /* between the falls and the rises it may be negative */
            peak = max_size(peak, sum);
    }
    free(joint->changes.items);
    return peak;
}
