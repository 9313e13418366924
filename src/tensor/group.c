/* Memory groups: ties tensors to their lifetimes, and those to places in the shared buffers. */
#include "tensor/blobs.h"
#include "tensor/tensor.h"

struct member {
    struct lifetime lifetime;
    tarn_group *group;
    tarn_tensor *tensor;     /* NULL once destroyed */
    struct storage *storage; /* shared with it from the end of its lifetime, and with its views */
};

struct tarn_group {
    tarn_group_plan plan;
    struct lifetimes lifetimes;
    struct blobs *blobs;
    bool planned;
    bool acquired;
};

static const struct requirement NOTHING = {0, 1};

static struct member *member_of(struct lifetime *lifetime)
{
    return CONTAINER_OF(lifetime, struct member, lifetime);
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
    made->blobs = shares != NULL ? blobs_ref(shares->blobs) : blobs_create();
    if (made->blobs == NULL) {
        meta_free(made, sizeof *made);
        return TARN_ERROR_NO_MEMORY;
    }
    *group = made;
    return TARN_OK;
}

void group_remove(tarn_tensor *tensor)
{
    struct member *member = tensor->member;
    if (member == NULL)
        return;
    if (member->lifetime.end == 0)
        lifetimes_end(&member->group->lifetimes, &member->lifetime, NOTHING);
    member->tensor = NULL;
    tensor->member = NULL;
}

void tarn_group_destroy(tarn_group *group)
{
    if (group == NULL)
        return;
    tarn_group_release(group);
    for (struct lifetime *lifetime = group->lifetimes.latest; lifetime != NULL;) {
        struct member *member = member_of(lifetime);
        tarn_tensor *tensor = member->tensor;
        if (tensor != NULL) {
            tarn_tensor_unmap(tensor);
            group_remove(tensor);
            tensor_drop_storage(tensor);
        }
        lifetime = lifetime->next;
        storage_unref(member->storage);
        meta_free(member, sizeof *member);
    }
    lifetimes_destroy(&group->lifetimes);
    blobs_unref(group->blobs);
    meta_free(group, sizeof *group);
}

tarn_status tarn_group_begin(tarn_group *group, tarn_tensor *tensor)
{
    if (group == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    if (group->acquired || tensor->storage != NULL || tensor->member != NULL)
        return TARN_ERROR_BUSY;
    struct member *member = tensor_prepare(tensor) ? meta_alloc(sizeof *member) : NULL;
    if (member == NULL || !lifetimes_begin(&group->lifetimes, &member->lifetime)) {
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
    if (member == NULL || member->group != group || member->lifetime.end != 0)
        return TARN_ERROR_INVALID;
    struct requirement requirement = {tensor->shape.size,
                                      shape_alignment(&tensor->shape, DEFAULT_ALIGNMENT)};
    tarn_status status = lifetimes_end(&group->lifetimes, &member->lifetime, requirement);
    if (status != TARN_OK)
        return status;
    tensor_set_storage(tensor, &(struct memory){0});
    member->storage = storage_ref(tensor->storage);
    return TARN_OK;
}

tarn_status tarn_group_prepare(tarn_group *group)
{
    if (group == NULL)
        return TARN_ERROR_INVALID;
    if (group->lifetimes.open != 0)
        return TARN_ERROR_BUSY;
    if (group->planned)
        return TARN_OK;
    size_t count = group->plan == TARN_GROUP_BLOBS ? group->lifetimes.slots : 1;
    struct requirement *requirements = meta_alloc(count * sizeof *requirements);
    if (requirements == NULL)
        return TARN_ERROR_NO_MEMORY;
    tarn_status status = lifetimes_plan(&group->lifetimes, group->plan, requirements);
    if (status == TARN_OK)
        status = blobs_require(group->blobs, requirements, count);
    meta_free(requirements, count * sizeof *requirements);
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
    for (struct lifetime *lifetime = group->lifetimes.latest; lifetime != NULL;
         lifetime = lifetime->next) {
        if (lifetime->requirement.size != 0)
            member_of(lifetime)->storage->memory.data =
                acquired ? blobs_data(group->blobs, lifetime->buffer) + lifetime->offset : NULL;
    }
}

tarn_status tarn_group_acquire(tarn_group *group)
{
    tarn_status status = tarn_group_prepare(group);
    if (status == TARN_OK)
        status = blobs_acquire(group->blobs);
    if (status == TARN_OK)
        set_acquired(group, true);
    return status;
}

void tarn_group_release(tarn_group *group)
{
    if (group == NULL || !group->acquired)
        return;
    set_acquired(group, false);
    blobs_release(group->blobs);
}
