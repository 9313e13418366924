/* Workers that each hold a copy of the same buffers, which --share would make one. */
#include "findings/rules.h"

#define LEAST_BYTES (16 * MIB)
#define LEAST_SHARE 50

void find_duplicates(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    if (account->scope <= ACCOUNT_SAMPLE || account_most_saved(account) != 0)
        return;
    uint64_t bytes = 0;
    uint64_t total = 0;
    for (size_t index = 0; index < account->points.count; index++) {
        const struct account_point *point = &account->points.items[index];
        /* Idle pages can be alike too. Of the live ones, one process's part has to stay. */
        uint64_t live = point->kinds[OWNER_BUFFERS];
        uint64_t here =
            min_size(point->reading->duplicates, live - live / max_size(point->process_count, 1));
        total = here > bytes ? point->total : total;
        bytes = max_size(bytes, here);
    }
    if (bytes < max_size(LEAST_BYTES, total / LEAST_SHARE))
        return;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_DUPLICATES,
            .bytes = bytes,
            .summary = must_format("Workers hold the same data: sharing would save up to %s of %s",
                                   SIZE(bytes), SIZE(total)),
            .evidence = must_format("So many pages of buffers were alike in several processes. "
                                    "Those loaded before the first request can be shared"),
            .next = must_format("tarn run --share -- COMMAND keeps one copy of them"),
        });
}
