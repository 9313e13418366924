/* Gets three big buffers and three small ones from the function named, and uses every byte that
 * malloc_usable_size promises while all are live. */
#include "victim.h"

static void *allocate(const char *function, size_t size, size_t *alignment)
{
    *alignment = 16;
    if (is(function, "malloc"))
        return malloc(size);
    if (is(function, "calloc"))
        return calloc(size / 8, 8);
    if (is(function, "realloc"))
        return realloc(NULL, size);
    if (is(function, "reallocarray"))
        return reallocarray(NULL, size / 8, 8);
    *alignment = PAGE;
    if (is(function, "valloc"))
        return valloc(size);
    if (is(function, "pvalloc"))
        return pvalloc(size);
    *alignment = 8 * KiB;
    if (is(function, "aligned_alloc"))
        return aligned_alloc(*alignment, size);
    if (is(function, "memalign"))
        return memalign(*alignment, size);
    void *buffer;
    CHECK(is(function, "posix_memalign") && posix_memalign(&buffer, *alignment, size) == 0);
    return buffer;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const size_t sizes[] = {SMALL, 100008, 8, 300000, 5000, 3000008};
    void *buffers[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t alignment;
        buffers[i] = allocate(argv[1], sizes[i], &alignment);
        CHECK(aligned(buffers[i], alignment));
        size_t usable = malloc_usable_size(buffers[i]);
        CHECK(usable >= sizes[i]);
        CHECK(!is(argv[1], "calloc") || holds(buffers[i], sizes[i], 0));
        CHECK(!is(argv[1], "pvalloc") || usable >= (sizes[i] + PAGE - 1) / PAGE * PAGE);
        fill(buffers[i], usable, (int)i + 1);
    }
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_and_free(buffers[i], malloc_usable_size(buffers[i]), (int)i + 1);
}
