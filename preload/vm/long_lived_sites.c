#include "vm/long_lived_sites.h"

#include "os/sys.h"
#include "vm/zero_and_copy.h"

#define TABLE_BITS 8

/* A site counts as keeping once this many buffers of others were freed since its first get, and
 * until it has freed a quarter of its own. So a wrong guess costs faults only once. */
#define FREES_TO_OUTLAST 16

/* Slots are never reused: a site that finds its own taken is left alone. */
static struct site {
    const void *caller;
    size_t first_seen; /* in frees */
    unsigned gets;
    unsigned frees;
    bool is_cleared;
} sites[1 << TABLE_BITS];

static struct watched {
    const void *data;
    struct site *site;
} watched[1 << TABLE_BITS];

/* Frees are counted only while some site waits for them, as all threads share the count. */
static size_t all_frees;
static size_t frees_wanted;

static size_t slot_of(const void *address)
{
    return spread((uintptr_t)address, TABLE_BITS);
}

void keepers_note_get(void *data, size_t size, const void *caller)
{
    struct site *site = &sites[slot_of(caller)];
    if (LOAD(site->caller) == NULL) {
        STORE(site->first_seen, LOAD(all_frees));
        STORE(frees_wanted, LOAD(all_frees) + FREES_TO_OUTLAST);
        STORE(site->caller, caller);
    }
    if (LOAD(site->caller) != caller || LOAD(site->is_cleared))
        return;
    STORE(site->gets, LOAD(site->gets) + 1);
    STORE(watched[slot_of(data)].site, site);
    STORE(watched[slot_of(data)].data, data);
    if (LOAD(all_frees) - LOAD(site->first_seen) >= FREES_TO_OUTLAST)
        contents_freshen(data, size);
}

void keepers_note_free(const void *data)
{
    if (LOAD(all_frees) < LOAD(frees_wanted))
        STORE(all_frees, LOAD(all_frees) + 1);
    struct watched *entry = &watched[slot_of(data)];
    if (LOAD(entry->data) != data)
        return;
    STORE(entry->data, NULL);
    struct site *site = LOAD(entry->site);
    unsigned frees = __atomic_add_fetch(&site->frees, 1, __ATOMIC_RELAXED);
    if (frees >= LOAD(site->gets) / 4 || frees >= FREES_TO_OUTLAST)
        STORE(site->is_cleared, true);
}
