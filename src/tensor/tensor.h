/* What a tensor holds, and how it gets and loses its storage. */
#pragma once

#include "tensor/shape.h"
#include "tensor/storage.h"

struct tarn_tensor {
    struct shape shape;
    tarn_kind element;
    struct storage_source source;
    bool is_view;

    struct storage *storage;
    struct storage *spare; /* an unused record, so that cycles need no new one */
    char *mapped;          /* the start of the buffer, between map and unmap */

    struct member *member; /* its lifetime in a group */

    tarn_table *table;
    uint64_t key;
    UT_hash_handle hh;
};

/* Whether a caller may reach elements of `kind` through the C type of `element`. */
bool element_holds(tarn_kind element, tarn_kind kind);

/* A tensor without storage that allocates from the default source, or NULL. */
tarn_tensor *tensor_new(const struct shape *shape);

/* Creates a dense or strided tensor that takes `memory` over, unless it fails. */
tarn_status tensor_wrap(const tarn_type *type, const struct memory *memory, tarn_tensor **tensor);

/* Makes sure of a record, so that the next tensor_set_storage cannot fail. */
bool tensor_prepare(tarn_tensor *tensor);

/* Replaces the storage. */
void tensor_set_storage(tarn_tensor *tensor, const struct memory *memory);

/* Lets go of the storage. Answers as its owner did, or RELEASED if others still use it. */
tarn_freed tensor_drop_storage(tarn_tensor *tensor);

/* OK if the storage may be replaced now. */
tarn_status tensor_check_free(const tarn_tensor *tensor);

/* Tell a tensor's group and its table that it is being destroyed. */
void group_remove(tarn_tensor *tensor);
void table_remove(tarn_tensor *tensor);
