#include "tensor/blobs.h"

#include "tensor/storage.h"

struct blob {
    struct requirement requirement;
    bool outgrown; /* the requirement has changed since the memory was taken */
    struct memory memory;
};

struct blobs {
    atomic_size_t refcount;
    pthread_mutex_t lock; /* guards the rest */
    bool acquired;
    size_t count;
    struct blob *all;
};

struct blobs *blobs_create(void)
{
    struct blobs *blobs = meta_alloc(sizeof *blobs);
    if (blobs == NULL)
        return NULL;
    pthread_mutex_init(&blobs->lock, NULL);
    return blobs_ref(blobs);
}

struct blobs *blobs_ref(struct blobs *blobs)
{
    blobs->refcount++;
    return blobs;
}

void blobs_unref(struct blobs *blobs)
{
    if (--blobs->refcount != 0)
        return;
    for (size_t index = 0; index < blobs->count; index++)
        memory_free(&blobs->all[index].memory);
    meta_free(blobs->all, blobs->count * sizeof *blobs->all);
    pthread_mutex_destroy(&blobs->lock);
    meta_free(blobs, sizeof *blobs);
}

static tarn_status require(struct blobs *blobs, const struct requirement *requirements,
                           size_t count)
{
    size_t total = max_size(count, blobs->count);
    struct blob *all = meta_alloc(total * sizeof *all);
    if (all == NULL)
        return TARN_ERROR_NO_MEMORY;
    for (size_t index = 0; index < blobs->count; index++)
        all[index] = blobs->all[index];
    for (size_t index = 0; index < count; index++) {
        struct blob *blob = &all[index];
        struct requirement old = blob->requirement;
        if (!requirement_merge(&blob->requirement, requirements[index])) {
            meta_free(all, total * sizeof *all);
            return TARN_ERROR_OVERFLOW;
        }
        blob->outgrown |=
            blob->requirement.size != 0 && memcmp(&old, &blob->requirement, sizeof old) != 0;
    }
    meta_free(blobs->all, blobs->count * sizeof *all);
    blobs->all = all;
    blobs->count = total;
    return TARN_OK;
}

tarn_status blobs_require(struct blobs *blobs, const struct requirement *requirements, size_t count)
{
    pthread_mutex_lock(&blobs->lock);
    tarn_status status = require(blobs, requirements, count);
    pthread_mutex_unlock(&blobs->lock);
    return status;
}

static struct blob read_blob(struct blobs *blobs, size_t index)
{
    pthread_mutex_lock(&blobs->lock);
    struct blob blob = index < blobs->count ? blobs->all[index] : (struct blob){0};
    pthread_mutex_unlock(&blobs->lock);
    return blob;
}

size_t blobs_size(struct blobs *blobs, size_t index)
{
    return read_blob(blobs, index).requirement.size;
}

char *blobs_data(struct blobs *blobs, size_t index)
{
    return read_blob(blobs, index).memory.data;
}

static tarn_status grow(struct blobs *blobs)
{
    for (size_t index = 0; index < blobs->count; index++) {
        struct blob *blob = &blobs->all[index];
        struct memory memory;
        if (!blob->outgrown)
            continue;
        if (memory_from_heap(blob->requirement.size, blob->requirement.alignment, &memory) !=
            TARN_OK)
            return TARN_ERROR_NO_MEMORY;
        memory_free(&blob->memory);
        blob->memory = memory;
        blob->outgrown = false;
    }
    return TARN_OK;
}

tarn_status blobs_acquire(struct blobs *blobs)
{
    pthread_mutex_lock(&blobs->lock);
    tarn_status status = blobs->acquired ? TARN_ERROR_BUSY : grow(blobs);
    blobs->acquired |= status == TARN_OK;
    pthread_mutex_unlock(&blobs->lock);
    return status;
}

void blobs_release(struct blobs *blobs)
{
    pthread_mutex_lock(&blobs->lock);
    blobs->acquired = false;
    pthread_mutex_unlock(&blobs->lock);
}
