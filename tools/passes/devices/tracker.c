#include "passes/devices/tracker.h"

#include <stdlib.h>

#include "passes/cycles/tracker.h"
#include "passes/devices/expandable.h"

#define TORCH_BLOCK_STEP 512

/* Looking at the free blocks takes a sort, which a recording must not ask for without end. */
#define MOST_SORTED_BLOCKS 50000000

struct device {
    struct device_use use;
    uint64_t recorded[DEVICE_PART_COUNT];
    uint64_t earlier[DEVICE_PART_COUNT]; /* what the process says that it has besides */
    uint64_t reserved;
    struct peak_tracker peaks;
    struct intern site_keys;
    struct expandable expandable;
    bool has_segments;
    uint64_t new_segment; /* the address of one that has made a new peak, until its first block */
};

struct slot {
    struct device *device; /* NULL unless it holds a live allocation */
    struct device_block block;
    uint64_t simulated; /* its offset with expandable segments, or UINT64_MAX */
};

struct source_of_events {
    struct device *device; /* NULL if it is none of this tracker's */
    enum device_part part;
};

struct device_tracker {
    const struct model *model;
    struct process *process;
    ARRAY(struct device *) devices;
    ARRAY(struct source_of_events) domains; /* by id */
    ARRAY(struct slot) slots;
    uint64_t sorted_blocks;
    struct cycle_tracker *cycles; /* NULL before the first device */
};

struct device_tracker *device_tracker_open(const struct model *model, struct process *process)
{
    struct device_tracker *tracker = must_alloc(1, sizeof *tracker);
    tracker->model = model;
    tracker->process = process;
    return tracker;
}

static void define(struct device_tracker *tracker, const struct record *record)
{
    const struct domain *domain = tracker->model->domains.by_id.items[record->domain.id];
    struct device_bus bus;
    enum device_part part;
    if (domain->kind != DOMAIN_DEVICE || !device_domain_parse(domain->name, &part, &bus))
        return;
    size_t place = 0;
    while (place < tracker->devices.count &&
           tracker->devices.items[place]->use.number != domain->device)
        place++;
    if (place == tracker->devices.count) {
        *ARRAY_PUSH(tracker->devices) = must_alloc(1, sizeof(struct device));
        tracker->devices.items[place]->use = (struct device_use){domain->device, .bus = bus};
        peak_tracker_forget_live(&tracker->devices.items[place]->peaks);
    }
    *ARRAY_AT(tracker->domains, record->domain.id) =
        (struct source_of_events){tracker->devices.items[place], part};
    if (tracker->cycles == NULL)
        tracker->cycles = cycles_open(&tracker->process->device_cycles, &tracker->model->sites);
}

/* ---- Totals ---- */

static struct device_levels levels_of(const struct device *device)
{
    uint64_t allocated = device->recorded[DEVICE_TENSORS] + device->earlier[DEVICE_TENSORS];
    return (struct device_levels){allocated, max_size(device->reserved, allocated),
                                  device->recorded[DEVICE_DIRECT] + device->earlier[DEVICE_DIRECT]};
}

/* Before a change at that time. */
static void pass_readings(const struct device_tracker *tracker, struct device *device,
                          uint64_t time)
{
    const struct readings *readings = &tracker->model->readings;
    const struct recording_header *header = &tracker->process->header;
    for (size_t index = device->use.held_at_readings.count; index < readings->all.count; index++) {
        const struct reading *reading = &readings->all.items[index];
        if (excess(reading->device_time, header->monotonic_clock) > time)
            return;
        bool is_there = reading->device_time >= header->monotonic_clock &&
                        (time != UINT64_MAX || reading_find(reading, header->pid) != NULL);
        *ARRAY_PUSH(device->use.held_at_readings) = is_there ? device_held(levels_of(device)) : 0;
    }
}

static void note_peaks(struct device *device, uint64_t time)
{
    struct device_use *use = &device->use;
    struct device_levels now = levels_of(device);
    use->most = (struct device_levels){max_size(use->most.allocated, now.allocated),
                                       max_size(use->most.reserved, now.reserved),
                                       max_size(use->most.direct, now.direct)};
    use->most_held = max_size(use->most_held, device_held(now));
    if (now.allocated + now.direct > use->at_peak.allocated + use->at_peak.direct) {
        use->at_peak = now;
        use->peak_time = time;
        peak_tracker_mark_peak(&device->peaks);
    }
}

static void take_level(const struct device_tracker *tracker, struct source_of_events source,
                       const struct record *record)
{
    struct device *device = source.device;
    if (source.part == DEVICE_TENSORS)
        device->reserved = record->level.used + record->level.idle;
    /* Otherwise a difference only means that another thread's event is yet to come. */
    if ((tracker->process->header.flags & (RECORDING_ATTACHED | RECORDING_ONLY_BUFFERS)) != 0)
        device->earlier[source.part] = excess(record->level.used, device->recorded[source.part]);
}

/* ---- Where the blocks lie ---- */

static int by_address(const void *a, const void *b)
{
    const struct device_block *first = a;
    const struct device_block *second = b;
    int order = larger_first(second->address, first->address);
    return order != 0 ? order : larger_first(first->part, second->part);
}

static struct device_blocks blocks_of(struct device_tracker *tracker, const struct device *device)
{
    struct device_blocks blocks = {0};
    for (size_t index = 0; index < tracker->slots.count; index++)
        if (tracker->slots.items[index].device == device)
            *ARRAY_PUSH(blocks.all) = tracker->slots.items[index].block;
    ARRAY_SORT(blocks.all, by_address);
    tracker->sorted_blocks += tracker->slots.count;
    return blocks;
}

/* In the segments that serve blocks of this size, but for the one at `except`. */
static uint64_t largest_gap(struct device_tracker *tracker, const struct device *device,
                            uint64_t size, uint64_t except)
{
    if (tracker->sorted_blocks > MOST_SORTED_BLOCKS)
        return 0;
    struct device_blocks blocks = blocks_of(tracker, device);
    uint64_t largest = 0;
    uint64_t at = 0;
    uint64_t end = 0;
    for (size_t index = 0; index < blocks.all.count; index++) {
        const struct device_block *block = &blocks.all.items[index];
        largest = max_size(largest, excess(min_size(block->address, end), at));
        at = block->address + (block->part != DEVICE_SEGMENTS ? block->size : 0);
        if (block->part == DEVICE_SEGMENTS && block->address != except &&
            (block->size > TORCH_SMALL_PAGE) == (size > TORCH_LARGEST_SMALL))
            end = block->address + block->size;
    }
    free(blocks.all.items);
    return max_size(largest, excess(end, at));
}

/* ---- Allocations ---- */

static struct device_site *site_within(struct device *device, const struct site *site,
                                       enum device_part part)
{
    size_t key[] = {site->number, part};
    uint32_t number = intern_add(&device->site_keys, key, sizeof key);
    if (number == device->use.sites.count) {
        *ARRAY_PUSH(device->use.sites) = must_alloc(1, sizeof(struct device_site));
        *device->use.sites.items[number] = (struct device_site){site, .part = part};
    }
    return device->use.sites.items[number];
}

static void hold_segment(struct device *device, const struct device_block *segment)
{
    device->has_segments = true;
    device->reserved += segment->size;
    device->new_segment = device->reserved > device->use.most.reserved ? segment->address : 0;
}

static void simulate(struct device_tracker *tracker, struct slot *slot)
{
    struct device *device = slot->device;
    const struct device_block *block = &slot->block;
    /* The reports name no stream. But with one pool, no segment is made while a free block fits. */
    if (block->address == device->new_segment && device->use.forecast != FORECAST_POOLS &&
        largest_gap(tracker, device, block->wanted, block->address) >= block->size)
        device->use.forecast = FORECAST_POOLS;
    device->new_segment = 0;
    slot->simulated = expandable_take(&device->expandable, block->wanted);
}

static void hold(struct device_tracker *tracker, struct source_of_events source,
                 const struct observation *seen)
{
    const struct record *record = &seen->event->record;
    struct device *device = source.device;
    bool is_get = record->kind == RECORD_GET;
    uint64_t size = seen->event->buffer.size;
    uint64_t typed = seen->type != NULL ? round_up(seen->type->min_size, TORCH_BLOCK_STEP) : size;
    struct slot *slot = ARRAY_AT(tracker->slots, seen->slot);
    uint64_t address = min_size(is_get ? record->get.address : record->live.address, SIZE_CEILING);
    *slot = (struct slot){
        device, {address, size, min_size(typed, size), source.part, NULL}, UINT64_MAX};
    device->recorded[source.part] += size;
    if (source.part == DEVICE_SEGMENTS) {
        hold_segment(device, &slot->block);
        return;
    }
    struct device_site *owner = slot->block.owner = site_within(device, seen->site, source.part);
    peak_tracker_hold(&device->peaks, &owner->usage, size);
    if (size > owner->largest) {
        owner->largest = size;
        owner->type = seen->type;
    }
    device->use.requested_bytes += size;
    device->use.typed_bytes += seen->type != NULL ? size : 0;
    device->use.failure.went_on |= source.part == device->use.failure.part;
    if (source.part == DEVICE_TENSORS && device->has_segments)
        simulate(tracker, slot);
}

static void drop(struct slot *slot)
{
    struct device *device = slot->device;
    const struct device_block *block = &slot->block;
    device->recorded[block->part] -= block->size;
    if (block->part == DEVICE_SEGMENTS) {
        device->reserved = excess(device->reserved, block->size);
        expandable_empty_cache(&device->expandable);
    } else {
        peak_tracker_drop(&device->peaks, &block->owner->usage, block->size);
    }
    if (block->part == DEVICE_TENSORS && slot->simulated != UINT64_MAX)
        expandable_give(&device->expandable, slot->simulated, block->wanted);
    slot->device = NULL;
}

/* PyTorch empties its cache before it gives up, and would do so with the setting too. */
static uint64_t expandable_need(struct device *device, uint64_t size)
{
    struct expandable *allocator = &device->expandable;
    expandable_empty_cache(allocator);
    uint64_t offset = expandable_take(allocator, size);
    uint64_t need = allocator->reserved;
    expandable_give(allocator, offset, size);
    expandable_empty_cache(allocator);
    return device->has_segments && !allocator->has_given_up && device->earlier[DEVICE_TENSORS] == 0
               ? need
               : 0;
}

static void refuse(struct device_tracker *tracker, struct source_of_events source,
                   const struct observation *seen)
{
    const struct record *record = &seen->event->record;
    struct device *device = source.device;
    struct device_use *use = &device->use;
    use->retries += source.part == DEVICE_SEGMENTS;
    if (source.part == DEVICE_SEGMENTS)
        return;
    uint64_t size = min_size(record->refusal.size, EVENT_MAX_BYTES);
    uint64_t capacity = min_size(record->refusal.capacity, EVENT_MAX_BYTES);
    use->failure = (struct device_failure){use->failure.count + 1,
                                           size,
                                           source.part,
                                           seen->site,
                                           levels_of(device),
                                           min_size(record->refusal.free, capacity),
                                           .capacity = capacity};
    if (source.part == DEVICE_TENSORS) {
        use->failure.largest_gap = largest_gap(tracker, device, size, 0);
        use->failure.expandable_need = expandable_need(device, size);
    }
    for (size_t index = 0; index < use->sites.count; index++) {
        struct device_site *site = use->sites.items[index];
        peak_tracker_catch_up(&device->peaks, &site->usage);
        site->at_failure = site->usage.live.bytes;
    }
}

static void forget_live(struct device_tracker *tracker, uint64_t time)
{
    tracker->slots.count = 0;
    for (size_t index = 0; index < tracker->devices.count; index++) {
        struct device *device = tracker->devices.items[index];
        pass_readings(tracker, device, time);
        memset(device->recorded, 0, sizeof device->recorded);
        device->reserved = 0;
        peak_tracker_forget_live(&device->peaks);
        expandable_free(&device->expandable);
        device->expandable = (struct expandable){0};
    }
}

void device_tracker_see(struct device_tracker *tracker, const struct observation *seen)
{
    const struct event *event = seen->event;
    enum record_kind kind = event->record.kind;
    if (kind == RECORD_DOMAIN)
        define(tracker, &event->record);
    if (tracker->cycles == NULL)
        return;
    if (kind == RECORD_START)
        forget_live(tracker, event->time);
    if (kind == RECORD_START || kind == RECORD_MARK)
        cycles_see(tracker->cycles, seen);
    struct source_of_events source = *ARRAY_AT(tracker->domains, event->domain);
    if (source.device == NULL)
        return;
    pass_readings(tracker, source.device, event->time);
    if (kind == RECORD_GET || kind == RECORD_LIVE)
        hold(tracker, source, seen);
    else if (kind == RECORD_RECLAIM)
        drop(&tracker->slots.items[seen->slot]);
    else if (kind == RECORD_LEVEL)
        take_level(tracker, source, &event->record);
    else if (kind == RECORD_REFUSAL)
        refuse(tracker, source, seen);
    note_peaks(source.device, event->time);
    if (source.part != DEVICE_SEGMENTS && kind != RECORD_RETYPE)
        cycles_see(tracker->cycles, seen);
}

static enum forecast forecast_of(const struct device_tracker *tracker, const struct device *device)
{
    const struct device_use *use = &device->use;
    const struct process *process = tracker->process;
    if (process->has_gaps || process->damage != NULL || device->expandable.has_given_up ||
        tracker->sorted_blocks > MOST_SORTED_BLOCKS ||
        (process->header.flags & (RECORDING_CUT_SHORT | RECORDING_ONLY_BUFFERS)) != 0)
        return FORECAST_PARTIAL;
    if (!device->has_segments || device->reserved != device->recorded[DEVICE_SEGMENTS])
        return FORECAST_NO_SEGMENTS;
    return use->forecast == FORECAST_MADE && use->retries + use->failure.count != 0
               ? FORECAST_FULL_DEVICE
               : use->forecast;
}

void device_tracker_close(struct device_tracker *tracker)
{
    struct process *process = tracker->process;
    for (size_t index = 0; index < tracker->devices.count; index++) {
        struct device *device = tracker->devices.items[index];
        struct device_use *use = &device->use;
        pass_readings(tracker, device, UINT64_MAX);
        peak_tracker_close(&device->peaks);
        use->at_end = levels_of(device);
        use->forecast = forecast_of(tracker, device);
        use->expandable_reserved = device->expandable.most_reserved;
        use->last_blocks = blocks_of(tracker, device);
        *ARRAY_PUSH(process->devices) = *use;
        expandable_free(&device->expandable);
        intern_clear(&device->site_keys);
    }
    for (size_t index = 0; index < tracker->devices.count; index++)
        free(tracker->devices.items[index]);
    if (tracker->cycles != NULL)
        cycles_close(tracker->cycles, process->first_time, process->last_time);
    free(tracker->devices.items);
    free(tracker->domains.items);
    free(tracker->slots.items);
    free(tracker);
}
