#include "stack/stacks.h"

#include "os/sys.h"
#include "stack/digest.h"
#include "stack/keep.h"
#include "stack/lock.h"

static const struct known_stack *buckets[1 << 13];
static const struct known_stack *by_id[RECORDING_MAX_STACKS];
static uint32_t last_id;

static const struct known_stack *find(const struct known_stack *known, uint64_t digest,
                                      const struct stack *stack)
{
    while (known != NULL &&
           (known->digest != digest || known->count != stack->count ||
            memcmp(known->frames, stack->frames, stack->count * sizeof *stack->frames) != 0))
        known = known->next_in_bucket;
    return known;
}

uint32_t stacks_intern(const struct stack *stack)
{
    size_t size = stack->count * sizeof *stack->frames;
    uint64_t digest = digest_bytes(0, (struct slice){(const char *)stack->frames, size});
    const struct known_stack **bucket = &buckets[digest % COUNT_OF(buckets)];
    const struct known_stack *known = find(LOAD(*bucket), digest, stack);
    if (known != NULL || size == 0 || stacks_are_full())
        return known != NULL ? known->id : 0;

    unwind_lock();
    known = find(*bucket, digest, stack);
    struct known_stack *added =
        known == NULL && !stacks_are_full() ? keep_alloc(sizeof *added + size) : NULL;
    if (added != NULL) {
        *added = (struct known_stack){digest, *bucket, last_id + 1, (uint16_t)stack->count,
                                      stack->truncated};
        memcpy(added->frames, stack->frames, size);
        STORE(by_id[added->id], added);
        STORE(last_id, added->id);
        STORE(*bucket, added);
        known = added;
    }
    unwind_unlock();
    return known != NULL ? known->id : 0;
}

const struct known_stack *stacks_by_id(uint32_t id)
{
    return LOAD(by_id[id]);
}

bool stacks_are_full(void)
{
    return LOAD(last_id) + 1 == RECORDING_MAX_STACKS;
}
