/* What a model amounts to in each of the budgets of tarn check. */
#pragma once

#include "model/model.h"

enum budget {
    BUDGET_PEAK,
    BUDGET_SPILLS,
    BUDGET_LEAK,
    BUDGET_RESIDENT,
    BUDGET_PROBLEMS,
    BUDGET_COUNT
};

struct measure {
    bool is_unknown;   /* the recording cannot tell, and `site` says why */
    const char *basis; /* of a leak's value, such as " per request"; else NULL */
    uint64_t value;
    uint64_t site_value;
    char *site; /* the largest part's label, or a problem's summary; to be freed, or NULL */
};

struct measure budget_measure(const struct model *model, enum budget budget);
