/* With RUNTIME, a library that gets a buffer on a thread of its own. Else its program, which also
 * calls into it from the main thread and from one that the program started. */
#include <pthread.h>
#include <stdlib.h>

#define MIB ((size_t)1 << 20)

void *compute(void *size);
void submit(size_t size);

static void *volatile kept;

static void on_thread(void *(*start)(void *), size_t size)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, start, (void *)size) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

#ifdef RUNTIME
void *compute(void *size)
{
    return kept = malloc((size_t)size);
}

void submit(size_t size)
{
    on_thread(compute, size);
}
#else
static void *serve(void *size)
{
    return kept = compute(size);
}

int main(int argc, char **argv)
{
    submit(strtoul(argv[argc - 1], NULL, 10) * MIB);
    on_thread(serve, 16 * MIB);
    serve((void *)(32 * MIB));
}
#endif
