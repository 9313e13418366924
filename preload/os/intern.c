#include "os/intern.h"

#include "base/digest.h"
#include "os/sys.h"

uint32_t intern(struct intern_table *table, struct slice key, uint64_t tag, struct metadata *memory)
{
    uint64_t digest = digest_bytes(tag, key);
    const struct interned **bucket = &table->buckets[digest % COUNT_OF(table->buckets)];
    for (const struct interned *at = LOAD(*bucket); at != NULL; at = at->next_in_bucket) {
        if (at->digest == digest && at->tag == tag && at->size == key.length &&
            memcmp(at->words, key.data, key.length) == 0)
            return at->id;
    }
    if (memory != NULL && table->last_id + 1 == INTERN_MOST_IDS)
        STORE(table->has_overflowed, true);
    if (memory == NULL || table->has_overflowed)
        return 0;
    struct interned *added = metadata_alloc(memory, sizeof *added + key.length + 1);
    if (added == NULL)
        return 0;
    *added = (struct interned){*bucket, digest, tag, ++table->last_id, (uint32_t)key.length};
    memcpy(added->words, key.data, key.length);
    STORE(table->by_id[added->id], added);
    STORE(*bucket, added);
    return added->id;
}
