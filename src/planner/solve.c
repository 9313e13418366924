#include "planner/solve.h"

#include "planner/greedy.h"

uint64_t solve(struct problem *problem, const tarn_pack_options *options, struct work *work)
{
    size_t goal = problem->bound;
    if (options->capacity != TARN_NO_LIMIT)
        goal = max_size(goal, options->capacity / problem->unit);
    for (enum order order = 0; order < ORDER_COUNT; order++) {
        for (size_t index = 0; index < problem->part_count && !work_is_over(work); index++) {
            struct part *part = &problem->parts[index];
            if (part->base + part->height > goal)
                greedy_pack(part, order, work);
        }
    }
    return 0;
}
