#include "passes/cycles/pile.h"

#include "base/arith.h"

#define LEAST_BUFFERS 6

void pile_see(struct pile *pile, struct live_total live, uint64_t gets, bool is_inside)
{
    if (pile->high_gets == 0)
        pile->first_buffers = live.buffers;
    /* The get that opens a cycle is live too, and adds nothing to what the last one kept. */
    if (live.buffers > pile->high.buffers + (pile->is_inside && !is_inside))
        *pile = (struct pile){pile->first_buffers, live, gets, is_inside};
}

/* A program can end in the middle of a request, so this takes twice what any earlier one needed. */
void pile_see_end(struct pile *pile, const struct cycles *cycles, uint64_t gets)
{
    const struct cycle *last = &cycles->listed.items[cycles->listed.count - 1];
    uint64_t needed = 0;
    for (const struct cycle *cycle = cycles->listed.items; cycle != last; cycle++)
        needed =
            max_size(needed, excess(cycle->stats.of[STAT_PEAK_LIVE_BYTES], cycle->live_before));
    struct live_total live = cycles->baselines.total.live;
    if (excess(live.bytes, last->live_before) / 2 > needed)
        pile_see(pile, live, gets, true);
}

uint64_t pile_rise(const struct pile *pile, const struct cycles *cycles, uint64_t gets)
{
    bool is_recent = 8 * excess(gets, pile->high_gets) <= gets;
    if (pile->high.buffers < pile->first_buffers + LEAST_BUFFERS || !(is_recent || pile->is_inside))
        return 0;
    const struct cycle *listed = cycles->listed.items;
    uint64_t level = 0;
    for (size_t index = 0, passed = 0; index < cycles->listed.count && 2 * passed <= gets;
         index++) {
        level = max_size(level, listed[index].live_before);
        passed += listed[index].stats.of[STAT_GETS];
    }
    /* What goes at the very end may have been freed at exit. Anything earlier must have stayed. */
    uint64_t kept = listed[cycles->listed.count - 1].live_before;
    return excess(is_recent && pile->is_inside ? pile->high.bytes : kept, level);
}
