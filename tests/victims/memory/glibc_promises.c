/* What a program may count on under glibc, for a big block too. Usage: PROMISE */
#include "victim.h"
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define SIZE (4 * MiB)

static void read_past_the_ends(void)
{
    for (size_t size = 2 * MiB; size <= 64 * MiB; size *= 2) {
        volatile char *buffer = malloc(size);
        (void)buffer[-8];
        (void)buffer[size + 15];
    }
}

/* Whether any mapping of the process has a line with this text. */
static bool is_in_maps(const char *path, const char *text)
{
    char line[512];
    FILE *file = fopen(path, "r");
    bool found = false;
    while (file != NULL && fgets(line, sizeof line, file) != NULL)
        found |= strstr(line, text) != NULL;
    CHECK(file == NULL || fclose(file) == 0);
    return found;
}

/* A kernel or a container may refuse each of these, and then has nothing to end. */
static void end_with_the_buffer(void)
{
    unmap_when_freed();
    char *buffer = valloc(SIZE);
    mlock(buffer, SIZE);
    free(buffer);
    CHECK(read_field("/proc/self/status", "VmLck:", 10) == 0);

    buffer = valloc(SIZE);
    madvise(buffer, SIZE, MADV_MERGEABLE);
    free(buffer);
    CHECK(!is_in_maps("/proc/self/smaps", " mg "));

    /* Without tarn, only libnuma has this function. */
    long (*bind)(void *, size_t, int, const void *, size_t, unsigned) =
        dlsym(RTLD_DEFAULT, "mbind");
    buffer = valloc(SIZE);
    if (bind != NULL)
        bind(buffer, SIZE, MPOL_BIND, &(unsigned long){1}, 2, 0);
    free(buffer);
    CHECK(!is_in_maps("/proc/self/numa_maps", " bind:"));

    int key = pkey_alloc(0, 0);
    buffer = valloc(SIZE);
    CHECK(key < 0 || pkey_mprotect(buffer, SIZE, PROT_READ | PROT_WRITE, key) == 0);
    free(buffer);
    CHECK(key < 0 || pkey_set(key, PKEY_DISABLE_ACCESS) == 0);
    use(SIZE);
}

static void splice_and_free(void)
{
    unmap_when_freed();
    int ends[2];
    char seen[4096];
    char *buffer = filled(SIZE, 1);
    CHECK(pipe(ends) == 0 && vmsplice(ends[1], &(struct iovec){buffer + MiB, sizeof seen}, 1, 0) ==
                                 (ssize_t)sizeof seen);
    free(buffer);
    filled(SIZE, 2);
    CHECK(read(ends[0], seen, sizeof seen) == (ssize_t)sizeof seen && holds(seen, sizeof seen, 1));
}

/* A page that was traded for another would have lost its contents. */
static void keep_pages(void)
{
    volatile char *first = filled(SIZE, 1);
    filled(SIZE, 2);
    free((char *)first);
    filled(3 * SIZE, 3);
    in_child(leave_idle_memory);
    usleep(200000);
    for (size_t at = PAGE; at < SIZE - PAGE; at += PAGE)
        CHECK(first[at] == 1); /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void lock_all_and_free(void)
{
    unmap_when_freed();
    char *hole = filled(64 * MiB, 1);
    filled(BIG, 2);
    free(hole);
    malloc_trim(0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    size_t before = resident();
    CHECK(before < 40 * MiB);
    use(128 * MiB);
    malloc_trim(0);
    CHECK(resident() < before + 8 * MiB);
}

static void count_in_mallinfo(void)
{
    unmap_when_freed();
    struct mallinfo2 before = mallinfo2();
    char *buffer = malloc(SIZE);
    struct mallinfo2 with = mallinfo2();
    free(buffer);
    CHECK(with.hblks == before.hblks + 1 && (with.hblkhd - before.hblkhd) / MiB == SIZE / MiB);
    CHECK(mallinfo2().hblkhd == before.hblkhd);
}

static void call_through_a_handle(void)
{
    void *libc = open_library("libc.so.6", RTLD_NOLOAD);
    void (*its_free)(void *) = (void (*)(void *))dlsym(libc, "free");
    void *(*its_realloc)(void *, size_t) = (void *(*)(void *, size_t))dlsym(libc, "realloc");
    size_t (*its_size)(void *) = (size_t(*)(void *))dlsym(libc, "malloc_usable_size");
    int (*its_trim)(size_t) = (int (*)(size_t))dlsym(libc, "malloc_trim");
    size_t before = resident();
    char *buffer = its_realloc(filled(SIZE, 1), 2 * SIZE);
    CHECK(holds(buffer, SIZE, 1) && its_size(malloc(SIZE)) >= SIZE);
    its_free(buffer);
    its_free(filled(16 * SIZE, 2));
    its_trim(0);
    CHECK(resident() < before + 2 * SIZE);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (is(argv[1], "mallopt"))
        CHECK(mallopt(M_MMAP_MAX, 0) == 1 && mallopt(M_TRIM_THRESHOLD, -1) == 1);
    static const struct {
        const char *name;
        void (*check)(void);
    } promises[] = {{"slack", read_past_the_ends},   {"attributes", end_with_the_buffer},
                    {"vmsplice", splice_and_free},   {"mallopt", keep_pages},
                    {"variables", keep_pages},       {"mlockall", lock_all_and_free},
                    {"mallinfo", count_in_mallinfo}, {"handle", call_through_a_handle}};
    size_t index = 0;
    while (!is(argv[1], promises[index].name))
        CHECK(++index < COUNT(promises));
    promises[index].check();
}
