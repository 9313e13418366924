#include "model/devices.h"

#include <stdlib.h>

const char *const DEVICE_OWNER_KEYS[DEVICE_OWNER_KIND_COUNT] = {"tensors", "cuda_malloc", "idle"};
const char *const DEVICE_OWNER_WORDS[DEVICE_OWNER_KIND_COUNT] = {"tensors", "cudaMalloc", "idle"};

bool device_domain_parse(const char *name, enum device_part *part, struct device_bus *bus)
{
    for (*part = 0; *part < DEVICE_PART_COUNT; (*part)++) {
        size_t length = strlen(device_part_prefix(*part));
        if (strncmp(name, device_part_prefix(*part), length) == 0) {
            *bus = device_bus_of(name + length);
            return true;
        }
    }
    return false;
}

bool is_device_segments(enum domain_kind kind, const char *name)
{
    enum device_part part;
    return kind == DOMAIN_DEVICE && device_domain_parse(name, &part, &(struct device_bus){0}) &&
           part == DEVICE_SEGMENTS;
}

void device_use_free(struct device_use *use)
{
    for (size_t index = 0; index < use->sites.count; index++)
        free(use->sites.items[index]);
    free(use->sites.items);
    free(use->last_blocks.all.items);
    free(use->held_at_readings.items);
}

void device_owners_free(struct device_owners *owners)
{
    for (size_t index = 0; index < owners->all.count; index++)
        free(owners->all.items[index].name);
    free(owners->all.items);
}

void device_accounts_free(struct device_accounts *accounts)
{
    for (size_t index = 0; index < accounts->all.count; index++)
        device_owners_free(&accounts->all.items[index].owners);
    free(accounts->all.items);
}
