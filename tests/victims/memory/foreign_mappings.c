/* After buffers have moved and memory was released, glibc maps big blocks of its own wherever there
 * is a hole. They must not be taken for routed buffers. */
#include "victim.h"

int main(void)
{
    unmap_when_freed();
    char *text = filled(BIG, 'x'), *buffer = filled(4 * MiB, 1), *blocker = filled(BIG, 2);
    text[BIG - 1] = '\0';
    CHECK((buffer = realloc(buffer, 64 * MiB)) != NULL);
    free(blocker);
    malloc_trim(0);

    char *copies[64];
    for (size_t i = 0; i < COUNT(copies); i++)
        copies[i] = strdup(text);
    use(4 * MiB);
    for (size_t i = 0; i < COUNT(copies); i++)
        check_and_free(copies[i], BIG - 1, 'x');
    check_and_free(buffer, 4 * MiB, 1);
    free(text);
}
