/* A program with an allocator linked in, which no preload can displace. */
#include "victim.h"

static _Alignas(16) char heap[16 * MiB];
static size_t used;

void *malloc(size_t size)
{
    size_t at = __atomic_fetch_add(&used, (size + 31) / 16 * 16, __ATOMIC_RELAXED);
    CHECK(at + size + 16 <= sizeof heap);
    memcpy(heap + at, &size, sizeof size);
    return heap + at + 16;
}

void free(void *buffer)
{
    CHECK(!buffer || (uintptr_t)buffer - (uintptr_t)heap < sizeof heap);
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t kept = old ? ((size_t *)old)[-2] : 0;
    char *buffer = malloc(size);
    return old ? memcpy(buffer, old, kept < size ? kept : size) : buffer;
}

int main(void)
{
    use(BIG);
    /* The C++ runtime's operators must end up here as well. */
    size_t before = used;
    call(open_plugin("cxx", RTLD_LOCAL), "use_containers");
    CHECK(used > before + 2 * BIG);
}
