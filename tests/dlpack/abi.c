/* Prints DLPack's versioned layout as tarn sees it, or with NEWER as the header itself has it. */
#include <stdio.h>

#include "tensor/dlpack_abi.h"

#define PLACE(field) offsetof(struct DLManagedTensorVersioned, field)

int main(void)
{
    printf("%zu %zu %zu %zu %zu %zu %lu\n", PLACE(version.minor), PLACE(manager_ctx),
           PLACE(deleter), PLACE(flags), PLACE(dl_tensor), sizeof(struct DLManagedTensorVersioned),
           DLPACK_FLAG_BITMASK_READ_ONLY);
#ifdef NEWER
    printf("%d %d %d\n", kDLBool, kDLFloat8_e4m3fn, kDLFloat8_e5m2);
#else
    printf("%d %d %d\n", DL_BOOL, DL_FLOAT8_E4M3FN, DL_FLOAT8_E5M2);
#endif
    return 0;
}
