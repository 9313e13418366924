#include "passes/account/growth.h"

#include <math.h>

/* The last point, up to `last`, that is no later than this time. */
static size_t point_at(const struct account *account, size_t last, uint64_t time)
{
    while (last != 0 && account->points.items[last].time > time)
        last--;
    return last;
}

void account_find_growth(struct account *account)
{
    size_t end = account->end;
    account->growth_from = end;
    if (end < 2)
        return;
    uint64_t time = account->points.items[end].time;
    size_t start = point_at(account, end - 2, time / 4 * 3);
    size_t middle = point_at(account, end - 1, (account->points.items[start].time + time) / 2);
    middle = max_size(middle, start + 1);
    account->growth_from = start;
    for (size_t index = 0; index < account->owners.count; index++) {
        struct owner *owner = &account->owners.items[index];
        const struct owner_share *shares = owner->shares;
        uint64_t first = excess(shares[middle].bytes, shares[start].bytes);
        uint64_t second = excess(shares[end].bytes, shares[middle].bytes);
        /* Samples that were there all along add nothing to the error of a difference. */
        double noise = 3 * sqrt(fabs(pow((double)shares[end].deviation, 2) -
                                     pow((double)shares[start].deviation, 2)));
        uint64_t least = max_size(max_size(MIB, (uint64_t)noise), shares[end].bytes / 20);
        if (first + second > least && min_size(first, second) > (first + second) / 10)
            owner->growth = first + second;
    }
}
