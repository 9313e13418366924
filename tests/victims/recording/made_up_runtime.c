/* A runtime that tells tests/domains/adapter.c of its allocations. Usage: ROUNDS [fork|threads] */
#include "victim.h"

enum source {
    ARENA,
    CACHE,
    DEVICE
};

static void (*allocated)(enum source source, const void *data, size_t size, const void *block);
static void (*freed)(enum source source, const void *data);
static size_t rounds;

NOINLINE static void carve_activation(char *block)
{
    allocated(ARENA, block + 4096, 100000, block);
}

NOINLINE static void carve_weights(char *block)
{
    allocated(ARENA, block, 4096, block);
}

NOINLINE static void fill_cache(const void *entry)
{
    allocated(CACHE, entry, 64, NULL);
}

NOINLINE static void upload(void)
{
    allocated(DEVICE, (void *)0x7000, 1000 * MiB, NULL);
}

static void *serve(void *unused)
{
    char *block = malloc(MiB);
    carve_weights(block);
    for (size_t round = 0; round < rounds; round++) {
        carve_activation(block);
        use(BIG + round % 7 * PAGE);
        freed(ARENA, block + 4096);
    }
    fill_cache(block + 1);
    return unused;
}

int main(int count, char **arguments)
{
    allocated = dlsym(RTLD_DEFAULT, "made_up_allocated");
    freed = dlsym(RTLD_DEFAULT, "made_up_freed");
    CHECK(allocated != NULL && freed != NULL);
    rounds = strtoul(arguments[1], NULL, 10);
    const char *way = count > 2 ? arguments[2] : "";
    upload();
    pthread_t other = strcmp(way, "threads") == 0 ? start_thread(serve, NULL) : 0;
    if (strcmp(way, "fork") == 0 && fork() == 0)
        freed(DEVICE, (void *)0x7000); /* the parent's, so it does not count here */
    serve(NULL);
    if (other != 0)
        join(other);
    wait(NULL);
}
