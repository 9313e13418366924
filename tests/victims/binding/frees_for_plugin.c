/* The host resizes and frees big blocks that an RTLD_DEEPBIND plug-in got from glibc itself. */
#include "victim.h"

int main(void)
{
    void *plugin = open_plugin("frees_for_libc", RTLD_DEEPBIND);
    char *(*allocate)(void) = (char *(*)(void))dlsym(plugin, "allocate_for_host");
    use(BIG);
    char *buffer = allocate();
    CHECK(malloc_usable_size(buffer) >= BIG);
    check_and_free(realloc(buffer, 4 * BIG), BIG, 7);
    check_and_free(allocate(), BIG, 7);
}
