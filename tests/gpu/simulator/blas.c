/* libcublas.so.12 and libcublasLt.so.12: the two calls whose answers PyTorch looks at. */
int cublasCreate_v2(void **handle)
{
    static char handles[64];
    static int count;
    *handle = &handles[__sync_fetch_and_add(&count, 1) % sizeof handles];
    return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int most, void *results, int *count)
{
    *count = 1;
    return 0;
}
