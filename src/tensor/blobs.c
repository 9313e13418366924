#include "tensor/blobs.h"

#include "tensor/storage.h"

struct blob {
    struct need need;
    bool outgrown; /* the need has changed since the memory was taken */
    struct memory memory;
};

struct blobs {
    atomic_size_t users;
    pthread_mutex_t lock; /* guards the rest */
    bool taken;
    size_t count;
    struct blob *all;
};

struct blobs *blobs_create(void)
{
    struct blobs *blobs = meta_alloc(sizeof *blobs);
    if (blobs == NULL)
        return NULL;
    pthread_mutex_init(&blobs->lock, NULL);
    return blobs_share(blobs);
}

struct blobs *blobs_share(struct blobs *blobs)
{
    blobs->users++;
    return blobs;
}

void blobs_drop(struct blobs *blobs)
{
    if (--blobs->users != 0)
        return;
    for (size_t index = 0; index < blobs->count; index++)
        memory_give_back(&blobs->all[index].memory);
    meta_free(blobs->all, blobs->count * sizeof *blobs->all);
    pthread_mutex_destroy(&blobs->lock);
    meta_free(blobs, sizeof *blobs);
}

static tarn_status require(struct blobs *blobs, const struct need *needs, size_t count)
{
    size_t total = max_size(count, blobs->count);
    struct blob *all = meta_alloc(total * sizeof *all);
    if (all == NULL)
        return TARN_ERROR_NO_MEMORY;
    for (size_t index = 0; index < blobs->count; index++)
        all[index] = blobs->all[index];
    for (size_t index = 0; index < count; index++) {
        struct blob *blob = &all[index];
        struct need old = blob->need;
        if (!need_cover(&blob->need, needs[index])) {
            meta_free(all, total * sizeof *all);
            return TARN_ERROR_OVERFLOW;
        }
        blob->outgrown |= blob->need.size != 0 && memcmp(&old, &blob->need, sizeof old) != 0;
    }
    meta_free(blobs->all, blobs->count * sizeof *all);
    blobs->all = all;
    blobs->count = total;
    return TARN_OK;
}

tarn_status blobs_require(struct blobs *blobs, const struct need *needs, size_t count)
{
    pthread_mutex_lock(&blobs->lock);
    tarn_status status = require(blobs, needs, count);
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
    return read_blob(blobs, index).need.size;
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
        if (memory_from_heap(blob->need.size, blob->need.alignment, &memory) != TARN_OK)
            return TARN_ERROR_NO_MEMORY;
        memory_give_back(&blob->memory);
        blob->memory = memory;
        blob->outgrown = false;
    }
    return TARN_OK;
}

tarn_status blobs_take(struct blobs *blobs)
{
    pthread_mutex_lock(&blobs->lock);
    tarn_status status = blobs->taken ? TARN_ERROR_BUSY : grow(blobs);
    blobs->taken |= status == TARN_OK;
    pthread_mutex_unlock(&blobs->lock);
    return status;
}

void blobs_give(struct blobs *blobs)
{
    pthread_mutex_lock(&blobs->lock);
    blobs->taken = false;
    pthread_mutex_unlock(&blobs->lock);
}
