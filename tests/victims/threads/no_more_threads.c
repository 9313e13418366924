/* Thread creation fails, as at a container's limit of tasks. */
#include "victim.h"

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                   void *argument)
{
    (void)thread, (void)attributes, (void)work, (void)argument;
    return EAGAIN;
}

int main(void)
{
    unmap_when_freed();
    size_t before = resident();
    for (int round = 0; round < 3; round++)
        use(16 * MiB);
    in_child(leave_idle_memory);
    malloc_trim(0);
    CHECK(resident() < before + 6 * MiB);
}
