/* Finds the recorded processes that the kernel killed for lack of memory, and what they were doing.
 */
#pragma once

#include "model/model.h"

struct kill {
    const struct process *process; /* NULL if there was none */
    uint64_t count;                /* of all kills; the rest is of the first */
    bool is_certain; /* else `tarn record` died too, and the last reading was near the limit */
    uint64_t limit;  /* 0 if the whole machine ran out */
    size_t point;    /* the account's last before it */
    const struct holding *filling; /* a large new allocation that was not yet resident, or NULL */
    uint64_t need;                 /* at least so much would have been charged */
};

struct kill kills_find(const struct model *model);
