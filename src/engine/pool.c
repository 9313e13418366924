#include "engine/pool.h"

#include "base/check.h"

#define MOST_ALIKE_TRIES 16
#define MOST_DORMANT 24

static void forget(struct pool_entry *entry)
{
    if (*entry->recent == entry)
        *entry->recent = NULL;
    entry->pool->dormant -= entry->dormant;
    HASH_DEL(entry->pool->entries, entry);
    meta_free(entry, sizeof *entry);
}

static void forget_if_all_dormant(struct pool *pool)
{
    while (pool->entries != NULL && HASH_COUNT(pool->entries) == pool->dormant)
        forget(pool->entries);
}

static void forget_if_unused(struct pool_entry *entry)
{
    struct pool *pool = entry->pool;
    if (entry->buffers != 0 || entry->listed || !pool->shares)
        return;
    if (*entry->recent == entry && pool->dormant < MOST_DORMANT) {
        entry->dormant = true;
        pool->dormant++;
    } else {
        forget(entry);
    }
    forget_if_all_dormant(pool);
}

static struct pool_entry **recent_slot(struct pool *pool, const struct tarn_type *type)
{
    return &pool->recent[scramble(type->size + type->kind) >> (64 - POOL_RECENT_BITS)];
}

static bool has_key(const struct pool_entry *entry, const struct type_key *key)
{
    uint64_t difference = entry->key.size ^ key->size;
    for (size_t index = 0; index < key->size / sizeof *key->words; index++)
        difference |= entry->key.words[index] ^ key->words[index];
    return difference == 0;
}

static struct pool_entry *find_entry(struct pool *pool, const struct tarn_type *type)
{
    struct type_key key;
    type_key(type, &key);
    struct pool_entry *entry = *recent_slot(pool, type);
    if (entry == NULL || !has_key(entry, &key))
        HASH_FIND(hh, pool->entries, key.words, (unsigned)key.size, entry);
    return entry;
}

static struct pool_entry *add_entry(struct pool *pool, const struct tarn_type *type)
{
    struct pool_entry *entry = meta_alloc(sizeof *entry);
    if (entry == NULL)
        return NULL;
    entry->pool = pool;
    entry->type = *type;
    entry->recent = recent_slot(pool, type);
    type_key(type, &entry->key);
    HASH_ADD(hh, pool->entries, key.words, (unsigned)entry->key.size, entry);
    if (HASH_ADDED(entry))
        return entry;
    meta_free(entry, sizeof *entry);
    return NULL;
}

/* Counts a buffer in. `entry` is what find_entry gave; without one, the type is registered. */
static struct pool_entry *join_entry(struct pool *pool, const struct tarn_type *type,
                                     struct pool_entry *entry)
{
    bool is_new = entry == NULL || entry->dormant;
    if (entry == NULL)
        entry = add_entry(pool, type);
    if (entry == NULL)
        return NULL;
    pool->figures[TARN_POOL_TYPES] += is_new;
    pool->dormant -= entry->dormant;
    entry->dormant = false;
    entry->buffers++;
    struct pool_entry *displaced = *entry->recent;
    *entry->recent = entry;
    if (displaced != NULL && displaced->dormant)
        forget(displaced);
    return entry;
}

static struct pool_entry *join(struct pool *pool, const struct tarn_type *type)
{
    return join_entry(pool, type, find_entry(pool, type));
}

/* Undoes a join after a failure. `types` is that figure from before it. */
static void unjoin(struct pool_entry *entry, uint64_t types)
{
    struct pool *pool = entry->pool;
    entry->buffers--;
    if (pool->figures[TARN_POOL_TYPES] != types) {
        pool->figures[TARN_POOL_TYPES] = types;
        forget(entry);
        forget_if_all_dormant(pool);
    } else {
        forget_if_unused(entry);
    }
}

static void push(struct buffer *buffer)
{
    struct pool_entry *entry = buffer->entry;
    buffer->idle = true;
    buffer->next = entry->idle;
    entry->idle = buffer;
    entry->pool->figures[TARN_POOL_IDLE]++;
}

/* Takes the buffer at `link` off its stack. */
static struct buffer *unlink_idle(struct buffer **link)
{
    struct buffer *buffer = *link;
    *link = buffer->next;
    buffer->idle = false;
    buffer->entry->pool->figures[TARN_POOL_IDLE]--;
    return buffer;
}

static void free_buffer(struct buffer *buffer)
{
    struct pool *pool = buffer->entry->pool;
    buffer->entry->buffers--;
    pool->figures[TARN_POOL_FREES]++;
    reusing_free(pool->workspace, buffer);
}

static void free_surplus(struct pool_entry *entry)
{
    struct buffer **link = &entry->idle;
    while (*link != NULL) {
        if ((*link)->reserved)
            link = &(*link)->next;
        else
            free_buffer(unlink_idle(link));
    }
}

static void take_back_surplus(struct reusing *workspace)
{
    while (workspace->surplus != NULL) {
        struct pool_entry *entry = workspace->surplus;
        workspace->surplus = entry->next_surplus;
        entry->listed = false;
        free_surplus(entry);
        forget_if_unused(entry);
    }
}

void pool_init(struct pool *pool, struct reusing *workspace, bool shares, bool fixed)
{
    *pool = (struct pool){.workspace = workspace, .shares = shares, .fixed = fixed};
    workspace->take_back = take_back_surplus;
}

void pool_destroy(struct pool *pool)
{
    pool_clear(pool);
    while (pool->entries != NULL)
        forget(pool->entries);
}

bool pool_adopt(struct pool *pool, struct buffer *buffer, const struct tarn_type *type)
{
    buffer->entry = join(pool, type);
    pool->figures[TARN_POOL_ALLOCS] += buffer->entry != NULL;
    return buffer->entry != NULL;
}

tarn_status pool_reserve(struct pool *pool, const struct tarn_type *type, size_t count,
                         enum page_use use)
{
    size_t total;
    if (type->size == 0)
        return TARN_ERROR_INVALID;
    if (__builtin_mul_overflow(type->size, count, &total) || total >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;
    uint64_t types = pool->figures[TARN_POOL_TYPES];
    struct pool_entry *entry = join(pool, type);
    if (entry == NULL)
        return TARN_ERROR_NO_MEMORY;

    for (size_t made = 0; made < count; made++) {
        struct grant grant;
        tarn_status status =
            reusing_alloc(pool->workspace, type->size, 0, type->alignment, use, &grant);
        if (status != TARN_OK) {
            while (made-- != 0)
                reusing_free(pool->workspace, unlink_idle(&entry->idle));
            unjoin(entry, types);
            return status;
        }
        grant.buffer->entry = entry;
        grant.buffer->reserved = true;
        push(grant.buffer);
    }
    entry->buffers += count - 1; /* join counted one */
    pool->figures[TARN_POOL_ALLOCS] += count;
    forget_if_unused(entry);
    return TARN_OK;
}

tarn_status pool_get(struct pool *pool, const struct tarn_type *type, size_t slack,
                     enum page_use use, struct grant *grant)
{
    pool->figures[TARN_POOL_GETS]++;
    struct pool_entry *entry = find_entry(pool, type);
    if (entry != NULL && entry->idle != NULL) {
        struct buffer *buffer = unlink_idle(&entry->idle);
        *grant = (struct grant){buffer, ROUTE_POOL_HIT, {0, buffer->span}, 0};
        if (buffer->cold)
            grant->dirty = reusing_hold(pool->workspace, buffer, use);
        return TARN_OK;
    }
    if (pool->fixed)
        return TARN_ERROR_EXHAUSTED;

    uint64_t types = pool->figures[TARN_POOL_TYPES];
    entry = join_entry(pool, type, entry);
    if (entry == NULL)
        return TARN_ERROR_NO_MEMORY;
    tarn_status status =
        reusing_alloc(pool->workspace, type->size, slack, type->alignment, use, grant);
    if (status != TARN_OK) {
        unjoin(entry, types);
        return status;
    }
    grant->buffer->entry = entry;
    pool->figures[TARN_POOL_ALLOCS]++;
    pool->figures[TARN_POOL_INLINE]++;
    return TARN_OK;
}

bool pool_get_at(struct pool *pool, const struct tarn_type *type, size_t offset, bool or_above,
                 enum page_use use, struct grant *grant)
{
    uint64_t types = pool->figures[TARN_POOL_TYPES];
    struct pool_entry *entry = join(pool, type);
    if (entry == NULL)
        return false;
    if (!reusing_alloc_at(pool->workspace, type->size, type->alignment, offset, or_above, use,
                          grant)) {
        unjoin(entry, types);
        return false;
    }
    grant->buffer->entry = entry;
    pool->figures[TARN_POOL_GETS]++;
    pool->figures[TARN_POOL_ALLOCS]++;
    pool->figures[TARN_POOL_INLINE]++;
    return true;
}

bool pool_get_alike(struct pool *pool, const struct tarn_type *type, enum page_use use,
                    struct grant *grant)
{
    struct pool_entry *alike = pool->workspace->surplus;
    for (size_t tried = 0; alike != NULL; alike = alike->next_surplus) {
        if (tried++ == MOST_ALIKE_TRIES)
            return false;
        if (alike->pool == pool && alike->idle != NULL && !alike->idle->reserved &&
            alike->type.size == type->size && alike->type.alignment == type->alignment)
            break;
    }
    if (alike == NULL)
        return false;
    struct pool_entry *entry = find_entry(pool, type);
    if (entry != NULL && entry->idle != NULL)
        return false;
    entry = join_entry(pool, type, entry);
    if (entry == NULL)
        return false;

    struct buffer *buffer = unlink_idle(&alike->idle);
    alike->buffers--;
    buffer->entry = entry;
    pool->figures[TARN_POOL_GETS]++;
    *grant = (struct grant){buffer, ROUTE_WORKSPACE_HIT, {0, buffer->span}, 0};
    if (buffer->cold)
        grant->dirty = reusing_hold(pool->workspace, buffer, use);
    return true;
}

bool pool_resize(struct pool *pool, struct buffer *buffer, const struct tarn_type *type,
                 enum page_use use, struct grant *grant)
{
    if (buffer->reserved)
        return false;
    uint64_t types = pool->figures[TARN_POOL_TYPES];
    struct pool_entry *entry = join(pool, type);
    if (entry == NULL)
        return false;
    if (!reusing_resize(pool->workspace, buffer, type->size, use, grant)) {
        unjoin(entry, types);
        return false;
    }
    buffer->entry->buffers--;
    forget_if_unused(buffer->entry);
    buffer->entry = entry;
    return true;
}

struct buffer *pool_find(const struct pool *pool, const void *data)
{
    struct buffer *buffer = reusing_find(pool->workspace, data);
    bool lent = buffer != NULL && buffer->entry != NULL && buffer->entry->pool == pool;
    return lent && !buffer->idle ? buffer : NULL;
}

void pool_reclaim(struct pool *pool, struct buffer *buffer)
{
    struct pool_entry *entry = buffer->entry;
    bool surplus = pool->shares && !buffer->reserved;
    pool->figures[TARN_POOL_RECLAIMS]++;
    if (surplus && buffer->spilled) {
        /* The limit bounds what is kept. */
        free_buffer(buffer);
        forget_if_unused(entry);
        return;
    }
    push(buffer);
    if (surplus && !entry->listed) {
        entry->listed = true;
        entry->next_surplus = pool->workspace->surplus;
        pool->workspace->surplus = entry;
    }
}

void pool_clear(struct pool *pool)
{
    take_back_surplus(pool->workspace);
    for (struct buffer *buffer = pool->workspace->buffers; buffer != NULL; buffer = buffer->hh.next)
        buffer->reserved &= buffer->entry != NULL && buffer->entry->pool != pool;

    struct pool_entry *entry;
    struct pool_entry *next;
    HASH_ITER (hh, pool->entries, entry, next) {
        free_surplus(entry);
        if (pool->shares && entry->buffers == 0)
            forget(entry);
    }
}

const char *pool_check(const struct pool *pool)
{
    size_t buffers = 0;
    size_t idle = 0;
    size_t dormant = 0;
    for (const struct pool_entry *entry = pool->entries; entry != NULL; entry = entry->hh.next) {
        CHECK(!entry->dormant || entry->buffers == 0);
        buffers += entry->buffers;
        dormant += entry->dormant;
        for (const struct buffer *buffer = entry->idle; buffer != NULL; buffer = buffer->next) {
            CHECK(buffer->idle && buffer->entry == entry && buffer->size == entry->type.size);
            CHECK(entry->listed || buffer->reserved || !pool->shares);
            idle++;
        }
    }
    CHECK(idle == pool->figures[TARN_POOL_IDLE]);
    CHECK(buffers == idle + pool_lent(pool));
    CHECK(dormant == pool->dormant);
    return NULL;
}
