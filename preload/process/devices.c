#include "process/devices.h"

#include "base/tree.h"
#include "os/metadata.h"
#include "os/reentry.h"
#include "process/process.h"
#include "process/settings.h"
#include "trace/recorder.h"
#include "trace/trace.h"

/* A recording can begin at any time, and learns the totals no later than this. */
#define LEVEL_PERIOD (100 * NS_PER_MS)

#define OF_THE_HOST MOST_DEVICES

/* One allocation of the CUDA runtime. The key is its start and its end. */
struct range {
    struct tree_node node;
    unsigned number; /* or OF_THE_HOST */
    enum device_part part;
};

static struct {
    struct lock lock; /* guards the next three; no other is taken under it */
    struct tree_node *ranges;
    struct metadata memory;
    struct live_device all[MOST_DEVICES];

    uint32_t domains[MOST_DEVICES][DEVICE_PART_COUNT];
    uint64_t next_levels[MOST_DEVICES][DEVICE_PART_COUNT];
} devices;

static bool are_inherited;

/* ---- The recording ---- */

static uint32_t domain_of(unsigned number, enum device_part part)
{
    if (number == OF_THE_HOST)
        return trace_add_domain(DOMAIN_PINNED, "pinned memory", 0, 0);
    if (LOAD(devices.domains[number][part]) == 0) {
        char name[DOMAIN_MAX_NAME + 1];
        struct text text = TEXT_OVER(name);
        text_add(&text, "%s%s", device_part_prefix(part), devices.all[number].bus.text);
        STORE(devices.domains[number][part],
              trace_add_domain(DOMAIN_DEVICE, name, (uint8_t)number, 0));
    }
    return LOAD(devices.domains[number][part]);
}

/* The events give the totals too, unless `is_news`. */
static void record_level(unsigned number, enum device_part part, struct device_levels levels,
                         bool is_news)
{
    part = part == DEVICE_SEGMENTS ? DEVICE_TENSORS : part;
    uint64_t now = sys_now();
    if (!is_news && now < LOAD(devices.next_levels[number][part]))
        return;
    STORE(devices.next_levels[number][part], now + LEVEL_PERIOD);
    if (part == DEVICE_DIRECT)
        trace_level(domain_of(number, part), levels.direct, 0);
    else
        trace_level(domain_of(number, part), levels.allocated,
                    excess(levels.reserved, levels.allocated));
}

/* ---- Under the lock ---- */

/* Fails in a signal handler that has interrupted tarn, as this thread may hold the lock. */
static bool lock_devices(void)
{
    if (!reentry_enter())
        return false;
    lock_take(&devices.lock);
    return true;
}

static void unlock_devices(void)
{
    lock_drop(&devices.lock);
    reentry_leave();
}

static struct range *range_at(uintptr_t address)
{
    struct tree_node *node = tree_below(devices.ranges, (struct tree_key){address, SIZE_MAX});
    return node != NULL && address < node->key.minor ? (struct range *)node : NULL;
}

static uint64_t *level_of(const struct range *range)
{
    struct device_levels *levels = &devices.all[range->number].levels;
    return range->part == DEVICE_DIRECT ? &levels->direct : &levels->reserved;
}

/* Ends a section, and returns the device's totals. */
static struct device_levels publish_and_unlock(unsigned number)
{
    struct live_device device = {0};
    struct live_page *page = LOAD(process_heap.live.page);
    if (number != OF_THE_HOST)
        device = devices.all[number];
    if (number != OF_THE_HOST && page != NULL)
        page->devices[number] = device;
    unlock_devices();
    return device.levels;
}

/* ---- Entrances ---- */

bool devices_know(unsigned number)
{
    return LOAD(devices.all[number].is_used) != 0;
}

void devices_add(unsigned number, struct device_bus bus)
{
    if (!settings.options.no_top && reentry_enter()) {
        heap_share_page(&process_heap);
        reentry_leave();
    }
    if (!lock_devices())
        return;
    if (!devices_know(number)) {
        devices.all[number].number = number;
        devices.all[number].bus = bus;
        STORE(devices.all[number].is_used, 1);
    }
    publish_and_unlock(number);
}

void devices_allocated(unsigned number, enum device_part part, uintptr_t address, size_t size,
                       const struct tarn_type *type)
{
    /* What lay there was freed in a way that tarn does not see. */
    devices_freeing(address);
    if (!lock_devices())
        return;
    struct range *range = metadata_alloc(&devices.memory, sizeof *range);
    if (range != NULL) {
        *range = (struct range){{.key = {address, address + size}}, number, part};
        tree_insert(&devices.ranges, &range->node);
    }
    if (range != NULL && number != OF_THE_HOST)
        *level_of(range) += size;
    struct device_levels levels = publish_and_unlock(number);
    if (range == NULL || !recorder_is_enabled())
        return;
    trace_allocation((struct allocation){.key = {domain_of(number, part), address},
                                         .size = size,
                                         .type = type,
                                         .is_on_device = number != OF_THE_HOST});
    if (number != OF_THE_HOST)
        record_level(number, part, levels, false);
}

void devices_pinned(uintptr_t address, size_t size)
{
    devices_allocated(OF_THE_HOST, DEVICE_DIRECT, address, size, NULL);
}

void devices_freeing(uintptr_t address)
{
    if (!lock_devices())
        return;
    struct range *range = range_at(address);
    if (range == NULL || range->node.key.major != address) {
        unlock_devices();
        return;
    }
    struct range was = *range;
    if (was.number != OF_THE_HOST)
        *level_of(range) = excess(*level_of(range), was.node.key.minor - address);
    tree_remove(&devices.ranges, &range->node);
    metadata_free(&devices.memory, range, sizeof *range);
    struct device_levels levels = publish_and_unlock(was.number);
    if (!recorder_is_enabled())
        return;
    bool was_recorded =
        trace_free((struct allocation_id){domain_of(was.number, was.part), address});
    if (was.number != OF_THE_HOST)
        record_level(was.number, was.part, levels, !was_recorded);
}

void devices_resetting(unsigned number)
{
    for (uintptr_t address = 0; lock_devices(); address++) {
        struct range *range =
            (struct range *)tree_from(devices.ranges, (struct tree_key){address, 0});
        address = range != NULL ? range->node.key.major : 0;
        bool goes = range != NULL && range->number == number;
        unlock_devices();
        if (range == NULL)
            return;
        if (goes)
            devices_freeing(address);
    }
}

void devices_block(unsigned number, uintptr_t address, size_t size, const struct tarn_type *type,
                   uint64_t allocated, uint64_t reserved)
{
    bool records = recorder_is_enabled();
    if (!lock_devices())
        return;
    struct device_levels *own = &devices.all[number].levels;
    bool is_news = own->reserved != reserved;
    const struct range *range = (records || is_news) && size != 0 ? range_at(address) : NULL;
    struct tree_key segment = range != NULL ? range->node.key : (struct tree_key){0};
    if (range != NULL && range->part == DEVICE_DIRECT) {
        /* PyTorch got this segment through other code, such as a pool's own allocator. */
        unlock_devices();
        devices_allocated(number, DEVICE_SEGMENTS, segment.major, segment.minor - segment.major,
                          NULL);
        if (!lock_devices())
            return;
    }
    own->allocated = allocated;
    own->reserved = reserved;
    struct device_levels levels = publish_and_unlock(number);
    if (!records)
        return;
    struct allocation_id key = {domain_of(number, DEVICE_TENSORS), address};
    if (size == 0)
        is_news |= !trace_free(key);
    else
        trace_allocation((struct allocation){
            .key = key,
            .size = size,
            .parent = {LOAD(devices.domains[number][DEVICE_SEGMENTS]), segment.major},
            .type = type,
            .is_on_device = true});
    record_level(number, DEVICE_TENSORS, levels, is_news);
}

void devices_refused(unsigned number, enum device_part part, size_t size, size_t free,
                     size_t capacity)
{
    if (!lock_devices())
        return;
    /* PyTorch empties its cache when a segment is refused, and tries again. */
    devices.all[number].failures += part != DEVICE_SEGMENTS;
    struct device_levels levels = publish_and_unlock(number);
    if (!recorder_is_enabled())
        return;
    record_level(number, part, levels, true);
    trace_device_refusal(domain_of(number, part), size, free, capacity);
}

void devices_after_fork_in_child(void)
{
    /* Read first, so that the pages stay shared. */
    bool is_used = devices.ranges != NULL || !lock_is_free(&devices.lock);
    for (unsigned number = 0; number < MOST_DEVICES; number++)
        is_used |= devices_know(number);
    if (!is_used)
        return;
    memset(&devices, 0, sizeof devices);
    are_inherited = true;
}

bool devices_are_inherited(void)
{
    return are_inherited;
}
