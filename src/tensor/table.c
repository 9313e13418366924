/* Binding tables. The links lie in the tensors, so that a tensor is bound once at most. */
#include "tensor/tensor.h"

struct tarn_table {
    tarn_tensor *tensors;
};

tarn_status tarn_table_create(tarn_table **table)
{
    if (table == NULL)
        return TARN_ERROR_INVALID;
    tarn_table *made = meta_alloc(sizeof *made);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    *table = made;
    return TARN_OK;
}

void tarn_table_destroy(tarn_table *table)
{
    tarn_table_clear(table);
    meta_free(table, sizeof *table);
}

tarn_status tarn_table_bind(tarn_table *table, uint64_t key, tarn_tensor *tensor)
{
    if (table == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    if (tensor->table != NULL || tarn_table_find(table, key) != NULL)
        return TARN_ERROR_BUSY;
    tensor->key = key;
    HASH_ADD(hh, table->tensors, key, sizeof key, tensor);
    if (!HASH_ADDED(tensor))
        return TARN_ERROR_NO_MEMORY;
    tensor->table = table;
    return TARN_OK;
}

tarn_tensor *tarn_table_find(const tarn_table *table, uint64_t key)
{
    tarn_tensor *tensor = NULL;
    if (table != NULL)
        HASH_FIND(hh, table->tensors, &key, sizeof key, tensor);
    return tensor;
}

void table_remove(tarn_tensor *tensor)
{
    if (tensor->table != NULL)
        HASH_DEL(tensor->table->tensors, tensor);
}

void tarn_table_erase(tarn_table *table, uint64_t key)
{
    tarn_tensor_destroy(tarn_table_find(table, key));
}

void tarn_table_clear(tarn_table *table)
{
    while (table != NULL && table->tensors != NULL)
        tarn_tensor_destroy(table->tensors);
}
