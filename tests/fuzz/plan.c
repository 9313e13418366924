/* Any text is refused in one line, or gives a plan that can be written and read back. */
#include "format/plan.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct plan plan;
    static struct plan again;
    static char written[PLAN_MAX_SIZE];
    char message[256];
    struct text error = TEXT_OVER(message);
    if (!plan_parse((struct slice){(const char *)data, size}, "plan", &plan, &error)) {
        REQUIRE_ONE_LINE(error);
        return 0;
    }
    struct text text = TEXT_OVER(written);
    plan_format(&plan, &text);
    plan_format_own(&plan, &text);
    plan_format_steps(&plan, &text);
    REQUIRE(!text.cut && plan_parse(slice_of(written), "plan", &again, &error));
    REQUIRE(again.reserve == plan.reserve && again.touch == plan.touch);
    REQUIRE(again.match_count == plan.match_count && again.pool_count == plan.pool_count);
    REQUIRE(memcmp(again.matches, plan.matches, sizeof plan.matches) == 0);
    REQUIRE(again.step_count == plan.step_count && again.cycle_length == plan.cycle_length);
    REQUIRE(memcmp(again.steps, plan.steps, plan.step_count * sizeof *plan.steps) == 0);
    for (size_t index = 0; index < plan.pool_count; index++) {
        REQUIRE(again.pools[index].count == plan.pools[index].count);
        REQUIRE(tarn_type_equal(&again.pools[index].type, &plan.pools[index].type));
    }
    REQUIRE(again.own_count == plan.own_count);
    for (size_t index = 0; index < plan.own_count; index++) {
        const struct plan_own *first = &plan.own[index];
        const struct plan_own *second = &again.own[index];
        REQUIRE(strcmp(first->name, second->name) == 0 && first->amount == second->amount);
        REQUIRE(first->is_pool == second->is_pool);
        REQUIRE(!first->is_pool || tarn_type_equal(&first->type, &second->type));
    }
    return 0;
}
