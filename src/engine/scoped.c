#include "engine/scoped.h"

#include "base/arith.h"
#include "base/meta.h"

struct scoped_spill {
    struct scoped_spill *next;
    void *data;
    size_t size;
};

static void *allocate(const struct scoped *workspace, size_t size)
{
    const tarn_backing *backing = workspace->options->backing;
    return backing->allocate(backing->context, size, workspace->options->alignment);
}

static void deallocate(const struct scoped *workspace, void *data, size_t size)
{
    const tarn_backing *backing = workspace->options->backing;
    backing->deallocate(backing->context, data, size);
}

static void free_spills(struct scoped *workspace)
{
    while (workspace->spill_list != NULL) {
        struct scoped_spill *spill = workspace->spill_list;
        workspace->spill_list = spill->next;
        deallocate(workspace, spill->data, spill->size);
        meta_free(spill, sizeof *spill);
    }
    workspace->spilled = 0;
}

static tarn_status replace_block(struct scoped *workspace, size_t capacity)
{
    char *block = capacity < SIZE_CEILING ? allocate(workspace, capacity) : NULL;
    if (block == NULL)
        return TARN_ERROR_NO_MEMORY;
    if (workspace->owns_block)
        deallocate(workspace, workspace->block, workspace->capacity);
    workspace->block = block;
    workspace->owns_block = true;
    workspace->capacity = capacity;
    workspace->offset = 0;
    return TARN_OK;
}

tarn_status scoped_init(struct scoped *workspace, const tarn_workspace_options *options)
{
    *workspace = (struct scoped){.options = options};
    if (options->external == NULL)
        return options->capacity == 0 ? TARN_OK : replace_block(workspace, options->capacity);
    workspace->block = options->external;
    workspace->capacity = options->capacity;
    return TARN_OK;
}

void scoped_destroy(struct scoped *workspace)
{
    free_spills(workspace);
    if (workspace->owns_block)
        deallocate(workspace, workspace->block, workspace->capacity);
}

/* Takes `size` bytes from the first aligned address at or after `offset`, if they fit. */
static bool bump(struct scoped *workspace, size_t offset, size_t size, void **data)
{
    uintptr_t block = (uintptr_t)workspace->block;
    size_t start = align_up(block + offset, workspace->options->alignment) - block;
    if (start + size > workspace->capacity)
        return false;
    workspace->offset = start + size;
    *data = workspace->block + start;
    return true;
}

static tarn_status add_spill(struct scoped *workspace, size_t size, void **data)
{
    struct scoped_spill *spill = meta_alloc(sizeof *spill);
    if (spill == NULL)
        return TARN_ERROR_NO_MEMORY;
    *spill = (struct scoped_spill){workspace->spill_list, allocate(workspace, size), size};
    if (spill->data == NULL) {
        meta_free(spill, sizeof *spill);
        return TARN_ERROR_NO_MEMORY;
    }
    workspace->spill_list = spill;
    workspace->spilled += size;
    workspace->spills++;
    *data = spill->data;
    return TARN_OK;
}

tarn_status scoped_alloc(struct scoped *workspace, size_t size, void **data)
{
    const tarn_workspace_options *options = workspace->options;
    if (size == 0)
        return TARN_ERROR_INVALID;
    if (size >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;

    if (!bump(workspace, workspace->offset, size, data) &&
        !(options->reset == TARN_RESET_RING && bump(workspace, 0, size, data))) {
        tarn_status status = options->overflow == TARN_OVERFLOW_REFUSE
                                 ? TARN_ERROR_EXHAUSTED
                                 : add_spill(workspace, size, data);
        if (status != TARN_OK)
            return status;
    }
    workspace->demand =
        min_size(align_up(workspace->demand, options->alignment) + size, SIZE_CEILING);
    return TARN_OK;
}

/* The demand that the block should meet from now on, or 0 to leave it as it is. */
static size_t demand_to_learn(struct scoped *workspace)
{
    const tarn_workspace_options *options = workspace->options;
    if (options->learning == TARN_LEARN_ALWAYS)
        return workspace->demand;
    if (options->learning == TARN_LEARN_NEVER || workspace->learnt)
        return 0;
    if (!workspace->entered && workspace->demand == 0)
        return 0;
    workspace->peak_demand = max_size(workspace->peak_demand, workspace->demand);
    workspace->learnt = ++workspace->cycles >= options->learning_cycles;
    return workspace->learnt ? workspace->peak_demand : 0;
}

static size_t capacity_for(const tarn_workspace_options *options, size_t demand)
{
    double headroom = (double)demand * options->headroom;
    size_t capacity = demand + (headroom < (double)SIZE_CEILING ? (size_t)headroom : SIZE_CEILING);
    return min_size(max_size(capacity, options->minimum), options->limit);
}

tarn_status scoped_enter(struct scoped *workspace)
{
    free_spills(workspace);
    scoped_leave(workspace);
    size_t demand = demand_to_learn(workspace);
    size_t capacity = capacity_for(workspace->options, demand);
    workspace->entered = true;
    workspace->demand = 0;
    if (demand <= workspace->capacity || capacity <= workspace->capacity)
        return TARN_OK;

    tarn_status status = replace_block(workspace, capacity);
    workspace->growths += status == TARN_OK;
    workspace->learnt &= status == TARN_OK;
    return status;
}

void scoped_leave(struct scoped *workspace)
{
    if (workspace->options->reset == TARN_RESET_AT_LEAVE)
        workspace->offset = 0;
}

tarn_status scoped_expand(struct scoped *workspace, size_t capacity)
{
    if (workspace->offset != 0)
        return TARN_ERROR_BUSY;
    if (capacity <= workspace->capacity)
        return TARN_OK;
    return capacity > workspace->options->limit ? TARN_ERROR_EXHAUSTED
                                                : replace_block(workspace, capacity);
}
