/* The report's `cycles` object. */
#include "model/sums.h"
#include "output/json/parts.h"

#define MOST_LISTED 1000

static void list_cycles(json_t *list, const struct process *process)
{
    const struct cycles *cycles = &process->cycles;
    for (size_t index = 0; index < cycles->listed.count && json_array_size(list) < MOST_LISTED;
         index++) {
        const struct cycle *cycle = &cycles->listed.items[index];
        enum phase phase = index < cycles->warm_up ? PHASE_WARM_UP : PHASE_STEADY;
        json_t *object = json_object();
        set_key(object, "pid", number_value(process->header.pid));
        set_key(object, "thread", number_value(cycle->thread));
        set_key(object, "label", string_value(cycle->label));
        set_key(object, "phase", string_value(PHASE_NAMES[phase]));
        set_key(object, "start_ns", number_value(cycle->start));
        set_key(object, "live_bytes_before", number_value(cycle->live_before));
        set_numbers(object, STAT_KEYS + STAT_DURATION, cycle->stats.of + STAT_DURATION,
                    STAT_COUNT - STAT_DURATION);
        json_array_append_new(list, object);
    }
}

json_t *cycles_value(const struct process *processes, size_t count, bool with_list)
{
    struct cycles sum = cycles_sum(processes, count);
    json_t *object = json_object();
    set_key(object, "count", number_value(sum.is_doubtful ? 0 : sum.count));
    set_key(object, "doubtful_count", number_value(sum.is_doubtful ? sum.count : 0));
    set_key(object, "source", string_value(CYCLE_SOURCE_NAMES[sum.source]));
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        json_t *figures = json_object();
        set_numbers(figures, STAT_KEYS, sum.phases[phase].of, STAT_COUNT);
        set_key(object, PHASE_NAMES[phase], figures);
    }
    if (with_list) {
        json_t *list = json_array();
        for (size_t index = 0; index < count; index++) {
            if (cycles_count_in_sum(processes, count, index, sum.source))
                list_cycles(list, &processes[index]);
        }
        set_key(object, "list", list);
    }
    return object;
}
