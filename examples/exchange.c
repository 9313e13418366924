/* A pooled tensor goes to another library through DLPack, and returns to its pool when that is
 * done.
 *
 *     cc exchange.c $(pkg-config --cflags --libs tarn) && ./a.out */
#include <dlpack/dlpack.h>

#include "check.h"

/* The other library, which knows nothing of tarn. */
static void consume(DLManagedTensor *managed)
{
    const DLTensor *tensor = &managed->dl_tensor;
    const float *values = (const float *)tensor->data;
    printf("%d by %d, and the second row starts with %g\n", (int)tensor->shape[0],
           (int)tensor->shape[1], values[tensor->strides[0]]);
    managed->deleter(managed);
}

int main(void)
{
    const int64_t dims[] = {2, 3};
    const float values[] = {1, 2, 3, 4, 5, 6};
    tarn_tensor_options options = TARN_TENSOR_OPTIONS_INIT;
    tarn_type *type;
    tarn_tensor *tensor;
    check(tarn_pool_create(NULL, &options.pool));
    check(tarn_type_create(TARN_KIND_F32, 2, dims, &type));
    check(tarn_tensor_create(type, &options, &tensor));
    check(tarn_tensor_set(tensor, values, 6));

    DLManagedTensor *managed;
    check(tarn_dlpack_export_unversioned(tensor, &managed));
    tarn_tensor_destroy(tensor);
    printf("lent: %d\n", (int)tarn_pool_read(options.pool, TARN_POOL_LENT));
    consume(managed);
    printf("lent: %d\n", (int)tarn_pool_read(options.pool, TARN_POOL_LENT));

    tarn_type_destroy(type);
    check(tarn_pool_destroy(options.pool));
    return 0;
}
