#include "model/types.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

/* Keys differ in length: one word is a size, two are a group, and a type's own key is longer. */
static struct type *find_or_add(struct types *types, const uint64_t *key, size_t size)
{
    uint32_t number = intern_add(&types->keys, key, size);
    if (number == types->all.count) {
        *ARRAY_PUSH(types->all) = must_alloc(1, sizeof(struct type));
        types->all.items[number]->number = number;
    }
    return types->all.items[number];
}

static struct type *describe(struct type *entry, const struct tarn_type *type)
{
    if (entry->name != NULL)
        return entry;
    char name[32 * TARN_MAX_RANK];
    struct text text = TEXT_OVER(name);
    type_format(type, &text);
    entry->name = must_copy(name, text.length);
    entry->kind = type->kind;
    entry->rank = type->rank;
    memcpy(entry->dims, type->dims, type->rank * sizeof *type->dims);
    entry->min_size = entry->max_size = type->size;
    return entry;
}

static struct type *add_group(struct types *types, uint64_t size)
{
    uint64_t least = size != 0 ? UINT64_C(1) << (63 - __builtin_clzl(size)) : 0;
    uint64_t range[] = {least, size != 0 ? 2 * least - 1 : 0};
    struct type *group = find_or_add(types, range, sizeof range);
    if (group->name == NULL) {
        group->name = must_format("bytes[%lu..%lu]", range[0], range[1]);
        group->min_size = range[0];
        group->max_size = range[1];
    }
    return group;
}

struct type *types_add_size(struct types *types, uint64_t size)
{
    struct type **recent = &types->recent[scramble(size) >> (64 - TYPES_RECENT_BITS)];
    if (*recent != NULL && (*recent)->min_size == size)
        return *recent;
    uint32_t number = intern_find(&types->keys, &size, sizeof size);
    if (number != INTERN_ABSENT) {
        *recent = types->all.items[number];
        return *recent;
    }
    if (types->size_count == TYPES_MAX_SIZES)
        return add_group(types, size);
    types->size_count++;
    struct tarn_type bytes;
    type_init_bytes(&bytes, size, 0);
    return describe(find_or_add(types, &size, sizeof size), &bytes);
}

struct type *types_add(struct types *types, const struct tarn_type *type)
{
    if (type->kind == TARN_KIND_BYTES)
        return types_add_size(types, type->size);
    struct type_key key;
    type_key(type, &key);
    return describe(find_or_add(types, key.words, key.size), type);
}

void types_free(struct types *types)
{
    for (size_t index = 0; index < types->all.count; index++) {
        free(types->all.items[index]->name);
        free(types->all.items[index]);
    }
    free(types->all.items);
    intern_clear(&types->keys);
}
