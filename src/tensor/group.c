/* Memory groups: ties tensors to their lives, and the planned lives to the shared buffers. */
#include "tensor/blobs.h"
#include "tensor/tensor.h"

struct member {
    struct member_life life;
    tarn_group *group;
    tarn_tensor *tensor;     /* NULL once destroyed */
    struct storage *storage; /* shared with it from the end of its life, and with its views */
};

struct tarn_group {
    tarn_group_plan plan;
    struct lives lives;
    struct blobs *blobs;
    bool planned;
    bool acquired;
};

static const struct need NOTHING = {0, 1};

static struct member *member_of(struct member_life *life)
{
    return CONTAINER_OF(life, struct member, life);
}

tarn_status tarn_group_create(tarn_group_plan plan, tarn_group *shares, tarn_group **group)
{
    if (group == NULL || (unsigned)plan > TARN_GROUP_PACKED)
        return TARN_ERROR_INVALID;
    tarn_group *made = meta_alloc(sizeof *made);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->plan = plan;
    made->planned = true;
    made->blobs = shares != NULL ? blobs_share(shares->blobs) : blobs_create();
    if (made->blobs == NULL) {
        meta_free(made, sizeof *made);
        return TARN_ERROR_NO_MEMORY;
    }
    *group = made;
    return TARN_OK;
}

void group_forget(tarn_tensor *tensor)
{
    struct member *member = tensor->member;
    if (member == NULL)
        return;
    if (member->life.end == 0)
        lives_end(&member->group->lives, &member->life, NOTHING);
    member->tensor = NULL;
    tensor->member = NULL;
}

void tarn_group_destroy(tarn_group *group)
{
    if (group == NULL)
        return;
    tarn_group_release(group);
    for (struct member_life *life = group->lives.latest; life != NULL;) {
        struct member *member = member_of(life);
        tarn_tensor *tensor = member->tensor;
        if (tensor != NULL) {
            tarn_tensor_unmap(tensor);
            group_forget(tensor);
            tensor_drop(tensor);
        }
        life = life->next;
        storage_drop(member->storage);
        meta_free(member, sizeof *member);
    }
    lives_destroy(&group->lives);
    blobs_drop(group->blobs);
    meta_free(group, sizeof *group);
}

tarn_status tarn_group_begin(tarn_group *group, tarn_tensor *tensor)
{
    if (group == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    if (group->acquired || tensor->storage != NULL || tensor->member != NULL)
        return TARN_ERROR_BUSY;
    struct member *member = tensor_prepare(tensor) ? meta_alloc(sizeof *member) : NULL;
    if (member == NULL || !lives_begin(&group->lives, &member->life)) {
        meta_free(member, sizeof *member);
        return TARN_ERROR_NO_MEMORY;
    }
    member->group = group;
    member->tensor = tensor;
    tensor->member = member;
    group->planned = false;
    return TARN_OK;
}

tarn_status tarn_group_end(tarn_group *group, tarn_tensor *tensor)
{
    struct member *member = tensor != NULL ? tensor->member : NULL;
    if (member == NULL || member->group != group || member->life.end != 0)
        return TARN_ERROR_INVALID;
    struct need need = {tensor->shape.size, shape_alignment(&tensor->shape, DEFAULT_ALIGNMENT)};
    tarn_status status = lives_end(&group->lives, &member->life, need);
    if (status != TARN_OK)
        return status;
    tensor_hold(tensor, &(struct memory){0});
    member->storage = storage_share(tensor->storage);
    return TARN_OK;
}

tarn_status tarn_group_prepare(tarn_group *group)
{
    if (group == NULL)
        return TARN_ERROR_INVALID;
    if (group->lives.open != 0)
        return TARN_ERROR_BUSY;
    if (group->planned)
        return TARN_OK;
    size_t count = group->plan == TARN_GROUP_BLOBS ? group->lives.slots : 1;
    struct need *needs = meta_alloc(count * sizeof *needs);
    if (needs == NULL)
        return TARN_ERROR_NO_MEMORY;
    tarn_status status = lives_plan(&group->lives, group->plan, needs);
    if (status == TARN_OK)
        status = blobs_require(group->blobs, needs, count);
    meta_free(needs, count * sizeof *needs);
    group->planned = status == TARN_OK;
    return status;
}

size_t tarn_group_size(const tarn_group *group, size_t buffer)
{
    return group != NULL ? blobs_size(group->blobs, buffer) : 0;
}

static void set_acquired(tarn_group *group, bool acquired)
{
    group->acquired = acquired;
    for (struct member_life *life = group->lives.latest; life != NULL; life = life->next) {
        if (life->need.size != 0)
            member_of(life)->storage->memory.data =
                acquired ? blobs_data(group->blobs, life->buffer) + life->offset : NULL;
    }
}

tarn_status tarn_group_acquire(tarn_group *group)
{
    tarn_status status = tarn_group_prepare(group);
    if (status == TARN_OK)
        status = blobs_take(group->blobs);
    if (status == TARN_OK)
        set_acquired(group, true);
    return status;
}

void tarn_group_release(tarn_group *group)
{
    if (group == NULL || !group->acquired)
        return;
    set_acquired(group, false);
    blobs_give(group->blobs);
}
