#include "vm/long_lived_sites.h"

#include "os/sys.h"

/* A site counts as long-lived once this many buffers of others were freed since its first get, or
 * it has got so many bytes and freed none. That lasts until it has freed a quarter of its own, so a
 * wrong guess costs faults only once. */
#define FREES_TO_OUTLAST 16
#define BYTES_TO_HOLD (8 * MIB)

static size_t slot_of(const void *address)
{
    return spread((uintptr_t)address, LONG_LIVED_TABLE_BITS);
}

bool long_lived_note_get(struct long_lived_sites *table, const void *data, size_t size,
                         const void *caller)
{
    struct long_lived_site *site = &table->sites[slot_of(caller)];
    if (LOAD(site->caller) == NULL) {
        STORE(site->first_seen, LOAD(table->frees));
        STORE(table->frees_wanted, LOAD(table->frees) + FREES_TO_OUTLAST);
        STORE(site->caller, caller);
    }
    if (LOAD(site->caller) != caller || LOAD(site->is_cleared))
        return false;
    STORE(site->gets, LOAD(site->gets) + 1);
    STORE(table->watched[slot_of(data)].site, site);
    STORE(table->watched[slot_of(data)].data, data);
    size_t held = __atomic_fetch_add(&site->bytes, size, __ATOMIC_RELAXED);
    return LOAD(table->frees) - LOAD(site->first_seen) >= FREES_TO_OUTLAST ||
           (held >= BYTES_TO_HOLD && LOAD(site->frees) == 0);
}

void long_lived_note_free(struct long_lived_sites *table, const void *data)
{
    if (LOAD(table->frees) < LOAD(table->frees_wanted))
        STORE(table->frees, LOAD(table->frees) + 1);
    struct watched_buffer *entry = &table->watched[slot_of(data)];
    if (LOAD(entry->data) != data)
        return;
    STORE(entry->data, NULL);
    struct long_lived_site *site = LOAD(entry->site);
    unsigned frees = __atomic_add_fetch(&site->frees, 1, __ATOMIC_RELAXED);
    if (frees >= LOAD(site->gets) / 4 || frees >= FREES_TO_OUTLAST)
        STORE(site->is_cleared, true);
}
