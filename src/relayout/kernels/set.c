#include "relayout/kernels/set.h"

#include "relayout/kernels/cells.h"

static const struct kernels *widest(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") ? &avx2_kernels : &sse2_kernels;
#elif defined(__AARCH64EL__)
    return &neon_kernels;
#else
    return &portable_kernels;
#endif
}

const struct kernels *kernels_find(tarn_relayout_kernels name)
{
    const struct kernels *set = widest();
    while (set != NULL && name != TARN_RELAYOUT_BEST && set->name != name)
        set = set->narrower;
    return set;
}

kernel *kernels_vector(const struct kernels *set, const struct plane *plane)
{
    kernel *found = NULL;
    if (plane_is_transpose(plane)) {
        for (; found == NULL && set->choose != NULL; set = set->narrower)
            found = set->choose(plane);
    }
    return found;
}

kernel *kernels_choose(const struct kernels *set, const struct plane *plane)
{
    if (plane->cell >= LINE)
        return set->copy_runs;
    kernel *found = kernels_vector(set, plane);
    return found != NULL ? found : move_cells;
}

void kernels_fence(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}
