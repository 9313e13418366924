/* PyTorch reserves far more of a GPU than it allocates, and expandable_segments would cure that. */
#include "findings/rules.h"

#define LEAST_SAVING (64 * MIB)
#define LEAST_SHARE 10 /* a tenth of what is reserved */

void find_gpu_idle(struct rule_context *context)
{
    const struct device_accounts *accounts = &context->model->devices;
    const struct device_use *worst = NULL;
    uint64_t most = 0;
    for (size_t index = 0; index < accounts->all.count; index++) {
        const struct device_use *use = accounts->all.items[index].use;
        uint64_t saving = use != NULL && use->forecast == FORECAST_MADE
                              ? excess(use->most.reserved, use->expandable_reserved)
                              : 0;
        if (saving >= max_size(LEAST_SAVING, most) && saving >= use->most.reserved / LEAST_SHARE) {
            worst = use;
            most = saving;
        }
    }
    if (worst == NULL)
        return;
    add_finding(context,
                (struct finding){
                    .kind = FINDING_GPU_FRAGMENTATION,
                    .bytes = most,
                    .summary = must_format("%s would save %s of GPU %lu", EXPANDABLE_SETTING,
                                           SIZE(most), worst->number),
                    .evidence = must_format("PyTorch reserved %s for at most %s of tensors; in a "
                                            "simulation with that setting, %s.",
                                            SIZE(worst->most.reserved), SIZE(worst->most.allocated),
                                            SIZE(worst->expandable_reserved)),
                    .next = must_format("set %s", EXPANDABLE_SETTING),
                });
}
