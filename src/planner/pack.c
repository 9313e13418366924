/* The planner's public functions. */
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/sized.h"
#include "planner/solve.h"

#define FIRST_RESULT_SIZE SIZE_THROUGH(tarn_pack_result, timed_out)

static bool read_options(tarn_pack_options *options, const tarn_pack_options *given)
{
    if (!copy_sized(options, sizeof *options, given, SIZE_THROUGH(tarn_pack_options, timeout_ns)))
        return false;
    options->alignment = max_size(options->alignment, 1);
    return is_power_of_two(options->alignment) && isfinite(options->tolerance) &&
           options->tolerance >= 0;
}

/* The caller's offsets change only once the packing has passed the check. */
static tarn_status deliver(const struct problem *problem, const struct events *events,
                           const tarn_pack_buffer *buffers, size_t count, size_t *offsets,
                           struct budget *budget)
{
    size_t *found;
    if (budget->out_of_memory || !BUDGET_ALLOC(budget, found, count))
        return TARN_ERROR_NO_MEMORY;
    problem_offsets(problem, found);
    size_t height;
    tarn_status status = events_check(events, buffers, count, found, &height, budget);
    if (status == TARN_OK && count != 0)
        memcpy(offsets, found, count * sizeof *found);
    budget_free(found);
    return status;
}

tarn_status tarn_pack(const tarn_pack_buffer *buffers, size_t count,
                      const tarn_pack_options *options, size_t *offsets, tarn_pack_result *result)
{
    tarn_pack_options chosen = TARN_PACK_OPTIONS_INIT;
    if (!read_options(&chosen, options) || (offsets == NULL && count != 0) ||
        (result != NULL && result->struct_size < FIRST_RESULT_SIZE))
        return TARN_ERROR_INVALID;
    struct budget budget = budget_start(chosen.timeout_ns);
    struct events events;
    struct problem problem = {0};
    uint64_t steps = 0;
    tarn_status status = events_list(&events, buffers, count, &budget);
    if (status == TARN_OK)
        status = problem_build(&problem, buffers, count, &events, chosen.alignment, &budget);
    if (status == TARN_OK) {
        steps = solve(&problem, &chosen, &budget);
        status = deliver(&problem, &events, buffers, count, offsets, &budget);
    }
    if (status == TARN_OK && result != NULL) {
        result->height = problem_height(&problem) * problem.unit;
        result->peak = problem.peak * problem.unit;
        result->bound = problem.bound * problem.unit;
        result->steps = steps;
        result->timed_out = budget.timed_out;
    }
    problem_free(&problem);
    budget_free(events.all);
    return status;
}

tarn_status tarn_pack_check(const tarn_pack_buffer *buffers, size_t count, const size_t *offsets,
                            size_t *height)
{
    if (offsets == NULL && count != 0)
        return TARN_ERROR_INVALID;
    struct budget budget = budget_start(0);
    struct events events;
    size_t found = 0;
    tarn_status status = events_list(&events, buffers, count, &budget);
    if (status == TARN_OK)
        status = events_check(&events, buffers, count, offsets, &found, &budget);
    if (status == TARN_OK && height != NULL)
        *height = found;
    budget_free(events.all);
    return status;
}
