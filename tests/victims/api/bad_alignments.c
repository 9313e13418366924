/* Prints what becomes of alignments that are no power of two or cannot be met. glibc's answers
 * vary by release, so the test compares them. */
#include "victim.h"

static void show(const char *function, size_t alignment, void *buffer)
{
    printf("%s %zu: %s\n", function, alignment, buffer ? "served" : strerror(errno));
    /* glibc rounds up to a power of two. */
    for (size_t power = 1; buffer && power / 2 < alignment; power *= 2)
        CHECK(aligned(buffer, power));
    free(buffer);
}

int main(void)
{
    const size_t alignments[] = {
        0, 1, 2, 3, 4, 24, 100, 12288, 3 * MiB, (size_t)1 << 47, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT(alignments); i++) {
        size_t alignment = opaque(alignments[i]);
        void *buffer = NULL;
        errno = posix_memalign(&buffer, alignment, BIG);
        CHECK(errno == EINVAL || errno == ENOMEM);
        show("posix_memalign", alignment, buffer);
        show("memalign", alignment, memalign(alignment, BIG));
        show("aligned_alloc", alignment, aligned_alloc(alignment, BIG));
    }
    use(BIG);
}
