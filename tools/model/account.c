#include "model/account.h"

#include <stdlib.h>

#include "live/reading.h"
#include "util/cells.h"

const char *const OWNER_KIND_KEYS[OWNER_KIND_COUNT] = {
    "buffers",       "small_blocks", "python_objects", "mappings", "copied",     "files",
    "shared_memory", "idle",         "stacks",         "kernel",   "page_cache", "tarn"};

const char *const OWNER_KIND_WORDS[OWNER_KIND_COUNT] = {
    "buffers",       "small blocks", "Python objects", "mappings", "copied pages", "mapped files",
    "shared memory", "idle",         "stacks",         "kernel",   "page cache",   "tarn itself"};

const char *const ACCOUNT_SCOPE_KEYS[] = {"none", "sample", "processes", "container"};

uint64_t account_most_resident(const struct account *account)
{
    uint64_t most = 0;
    for (size_t index = 0; index < account->points.count; index++) {
        const struct account_point *point = &account->points.items[index];
        most = max_size(most, point->total - point->kinds[OWNER_PAGE_CACHE]);
    }
    return most;
}

uint64_t account_most_saved(const struct account *account)
{
    uint64_t most = 0;
    for (size_t index = 0; index < account->points.count; index++)
        if (account->points.items[index].reading != NULL)
            most = max_size(most, reading_saved(account->points.items[index].reading));
    return most;
}

void account_free(struct account *account)
{
    for (size_t index = 0; index < account->owners.count; index++)
        free(account->owners.items[index].shares);
    free(account->owners.items);
    free(account->points.items);
    free(account->history.items);
    intern_clear(&account->strings);
}

char *account_scope_text(const struct account *account)
{
    if (account->scope <= ACCOUNT_SAMPLE)
        return must_format("the RSS of the largest process");
    uint64_t count = account->points.items[account->peak].process_count;
    return must_format(account->scope == ACCOUNT_CONTAINER
                           ? "the container's charge, with %lu process%s"
                           : "the PSS of %lu process%s",
                       count, plural(count, "es"));
}
