/* One process's GPU memory as a snapshot of PyTorch's, which torch.cuda.memory._snapshot describes.
 * Its viewer wants each block in a segment, so one that lies in none gets its own. */
#include <stdlib.h>

#include "output/export/pickle.h"
#include "output/writers.h"
#include "passes/devices/expandable.h"
#include "passes/second_pass.h"
#include "util/log.h"

struct traced {
    uint64_t address; /* 0 unless it is live, and of the device at hand */
    uint64_t size;
    const struct site *site;
    bool is_block, is_segment;
};

struct snapshot {
    const struct model *model;
    struct pickle pickle;
    uint64_t device; /* at hand */
    ARRAY(struct traced) slots;
};

static void set_frames(struct snapshot *snapshot, const struct site *site)
{
    struct pickle *pickle = &snapshot->pickle;
    pickle_text(pickle, "frames");
    site = site != NULL ? named_site(snapshot->model, site->number) : NULL;
    if (pickle_shared_list(pickle, site != NULL ? site->number + 1 : 0) && site != NULL) {
        struct frame_walk walk = {&snapshot->model->sites, site, 0, 0};
        for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;) {
            if (frame->is_wrapper)
                continue;
            pickle_dict(pickle);
            pickle_set_text(pickle, "name", frame->name);
            pickle_set_text(pickle, "filename", frame->file != NULL ? frame->file : "??");
            pickle_set_number(pickle, "line", frame->line);
            pickle_append(pickle);
        }
    }
    pickle_set(pickle);
}

/* ---- The trace ---- */

static void add_entry(struct snapshot *snapshot, const char *action, const struct traced *traced,
                      const struct observation *seen)
{
    struct pickle *pickle = &snapshot->pickle;
    bool is_failure = seen->event->record.kind == RECORD_REFUSAL;
    pickle_dict(pickle);
    pickle_set_text(pickle, "action", action);
    pickle_set_number(pickle, is_failure ? "device_free" : "addr", traced->address);
    pickle_set_number(pickle, "size", traced->size);
    pickle_set_number(pickle, "stream", 0);
    pickle_set_number(pickle, "time_us",
                      (seen->process->header.wall_clock + seen->event->time) / 1000);
    set_frames(snapshot, traced->site);
    pickle_append(pickle);
}

static void end_traced(struct snapshot *snapshot, struct traced *traced,
                       const struct observation *seen)
{
    if (traced->is_block) {
        add_entry(snapshot, "free_requested", traced, seen);
        add_entry(snapshot, "free_completed", traced, seen);
    }
    if (traced->is_segment)
        add_entry(snapshot, "segment_free", traced, seen);
    *traced = (struct traced){0};
}

static void end_all(struct snapshot *snapshot, const struct observation *seen)
{
    for (size_t slot = 0; slot < snapshot->slots.count; slot++)
        if (snapshot->slots.items[slot].is_block)
            end_traced(snapshot, &snapshot->slots.items[slot], seen);
    for (size_t slot = 0; slot < snapshot->slots.count; slot++)
        end_traced(snapshot, &snapshot->slots.items[slot], seen);
}

static void see(void *context, const struct observation *seen)
{
    struct snapshot *snapshot = context;
    const struct event *event = seen->event;
    if (event == NULL)
        return;
    const struct record *record = &event->record;
    if (record->kind == RECORD_START)
        end_all(snapshot, seen);
    enum device_part part;
    if (event->domain == 0 || seen->domain->kind != DOMAIN_DEVICE ||
        seen->domain->device != snapshot->device ||
        !device_domain_parse(seen->domain->name, &part, &(struct device_bus){0}))
        return;
    if (record->kind == RECORD_GET || record->kind == RECORD_LIVE) {
        struct traced *traced = ARRAY_AT(snapshot->slots, seen->slot);
        *traced = (struct traced){
            record->kind == RECORD_GET ? record->get.address : record->live.address,
            event->buffer.size, seen->site, part != DEVICE_SEGMENTS, event->buffer.parent == 0};
        if (traced->is_segment)
            add_entry(snapshot, "segment_alloc", traced, seen);
        if (traced->is_block)
            add_entry(snapshot, "alloc", traced, seen);
    } else if (record->kind == RECORD_RECLAIM) {
        end_traced(snapshot, &snapshot->slots.items[seen->slot], seen);
    } else if (record->kind == RECORD_REFUSAL && part != DEVICE_SEGMENTS) {
        add_entry(snapshot, "oom",
                  &(struct traced){record->refusal.free, record->refusal.size, .site = seen->site},
                  seen);
    }
}

/* ---- The segments at the end ---- */

static void add_block(struct snapshot *snapshot, uint64_t address, uint64_t size,
                      const struct device_site *owner)
{
    struct pickle *pickle = &snapshot->pickle;
    if (size == 0)
        return;
    pickle_dict(pickle);
    pickle_set_number(pickle, "address", address);
    pickle_set_number(pickle, "size", size);
    pickle_set_number(pickle, "requested_size", size);
    pickle_set_text(pickle, "state", owner != NULL ? "active_allocated" : "inactive");
    set_frames(snapshot, owner != NULL ? owner->site : NULL);
    pickle_append(pickle);
}

/* Returns the first block past the segment. */
static const struct device_block *add_segment(struct snapshot *snapshot,
                                              const struct device_block *segment,
                                              const struct device_block *last)
{
    struct pickle *pickle = &snapshot->pickle;
    uint64_t at = segment->address;
    uint64_t end = at + segment->size;
    uint64_t allocated = 0;
    pickle_dict(pickle);
    pickle_text(pickle, "blocks");
    pickle_list(pickle);
    const struct device_block *block = segment + (segment->owner == NULL);
    for (; block != last && block->owner != NULL && block->address >= at &&
           block->address + block->size <= end;
         block++) {
        add_block(snapshot, at, block->address - at, NULL);
        add_block(snapshot, block->address, block->size, block->owner);
        at = block->address + block->size;
        allocated += block->size;
    }
    add_block(snapshot, at, end - at, NULL);
    pickle_set(pickle);
    pickle_set_number(pickle, "device", snapshot->device);
    pickle_set_number(pickle, "address", segment->address);
    pickle_set_number(pickle, "total_size", segment->size);
    pickle_set_number(pickle, "allocated_size", allocated);
    pickle_set_number(pickle, "active_size", allocated);
    pickle_set_number(pickle, "requested_size", allocated);
    pickle_set_number(pickle, "stream", 0);
    pickle_set_text(pickle, "segment_type", segment->size <= TORCH_SMALL_PAGE ? "small" : "large");
    set_frames(snapshot, NULL);
    pickle_append(pickle);
    return block;
}

static void add_segments(struct snapshot *snapshot, const struct process *process)
{
    for (size_t index = 0; index < process->devices.count; index++) {
        const struct device_blocks *blocks = &process->devices.items[index].last_blocks;
        snapshot->device = process->devices.items[index].number;
        for (const struct device_block *block = blocks->all.items;
             blocks->all.count != 0 && block != blocks->all.items + blocks->all.count;)
            block = add_segment(snapshot, block, blocks->all.items + blocks->all.count);
    }
}

bool export_snapshot(struct model *model, FILE *out)
{
    const struct process *process =
        model->devices.all.count != 0 ? model->devices.all.items->process : NULL;
    if (process == NULL) {
        log_line("the recording has no memory on a GPU");
        return false;
    }
    size_t number = (size_t)(process - model->processes.items);
    uint64_t device_count = 0;
    for (size_t index = 0; index < process->devices.count; index++)
        device_count = max_size(device_count,
                                min_size(process->devices.items[index].number + 1, MOST_DEVICES));
    struct snapshot snapshot = {model, .pickle.out = out};
    struct pickle *pickle = &snapshot.pickle;
    pickle_begin(out);
    pickle_dict(pickle);
    pickle_text(pickle, "device_traces");
    pickle_list(pickle);
    bool done = true;
    for (; done && snapshot.device < device_count; snapshot.device++) {
        pickle_list(pickle);
        snapshot.slots.count = 0;
        done = second_pass_read_one(model, number, (struct observer){see, &snapshot, true});
        pickle_append(pickle);
    }
    pickle_set(pickle);
    pickle_text(pickle, "segments");
    pickle_list(pickle);
    add_segments(&snapshot, &model->processes.items[model->processes.count - 1]);
    pickle_set(pickle);
    pickle_end(out);
    free(snapshot.slots.items);
    intern_clear(&pickle->memo);
    return done;
}
