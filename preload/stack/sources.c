#include "stack/sources.h"

#include <string.h>

#include "format/recording.h"
#include "os/sys.h"
#include "stack/digest.h"
#include "stack/keep.h"

static const struct source *buckets[1 << 12];
static const struct source *by_id[RECORDING_MAX_SOURCES];
static uint32_t last_id;
static bool overflowed;

uint32_t sources_intern(struct slice text, uint32_t line)
{
    const struct source **bucket =
        &buckets[digest_bytes(digest_words(0, line, 0), text) % COUNT_OF(buckets)];
    for (const struct source *known = *bucket; known != NULL; known = known->next_in_bucket) {
        if (known->line == line && known->text.length == text.length &&
            memcmp(known->text.data, text.data, text.length) == 0)
            return known->id;
    }
    struct source *source = last_id + 1 < RECORDING_MAX_SOURCES ? keep_alloc(sizeof *source) : NULL;
    const char *copy = source != NULL ? keep_string(text) : NULL;
    if (copy == NULL) {
        STORE(overflowed, true);
        return 0;
    }
    *source = (struct source){++last_id, line, {copy, text.length}, *bucket};
    *bucket = source;
    STORE(by_id[source->id], source);
    return source->id;
}

const struct source *sources_by_id(uint64_t id)
{
    return id < RECORDING_MAX_SOURCES ? LOAD(by_id[id]) : NULL;
}

bool sources_overflowed(void)
{
    return LOAD(overflowed);
}
