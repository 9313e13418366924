/* Programs whose memory is known, each part in a function of its name. All of it is still held when
 * the program exits, unless the scene says otherwise. With THEN_WAIT it makes that file and stays.
 */
#include <sys/syscall.h>

#include "victim.h"

#define MAKES NOINLINE static void

static void *volatile sink;
static char variables[6 * MiB];

static void blocks(size_t bytes, size_t size)
{
    for (size_t count = bytes / size; count != 0; count--)
        sink = filled(size, 1);
}

/* Inlined, so that each part is named after its own function. */
#define BLOCKS(bytes, size)                                 \
    for (size_t left = (bytes) / (size); left != 0; left--) \
    sink = memset(malloc(size), 1, size)

#define MAP(size, flags, file) (char *)mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

MAKES dense_buffer(void)
{
    sink = fill(malloc(40 * MiB), 40 * MiB, 1);
}

MAKES quarter_used_buffer(void)
{
    sink = fill(malloc(64 * MiB), 16 * MiB, 1);
}

MAKES kilobyte_blocks(void)
{
    BLOCKS(60 * MiB, 1000);
}

MAKES tiny_blocks(void)
{
    BLOCKS(12 * MiB, 24);
}

/* Every other block is freed, so glibc can give none back. */
MAKES kept_half(void)
{
    static void *all[12 * 1024];
    for (size_t index = 0; index < COUNT(all); index++)
        all[index] = memset(malloc(4 * KiB), 1, 4 * KiB);
    for (size_t index = 0; index < COUNT(all); index += 2)
        free(all[index]);
}

MAKES half_used_mapping(void)
{
    sink = fill(MAP(48 * MiB, PRIVATE, -1), 24 * MiB, 1);
}

/* Its middle is unmapped, and part of the rest is mapped over. */
MAKES cut_mapping(void)
{
    char *pages = fill(MAP(32 * MiB, PRIVATE, -1), 32 * MiB, 1);
    CHECK(munmap(pages + 8 * MiB, 12 * MiB) == 0);
    CHECK(mmap(pages, 2 * MiB, PROT_NONE, PRIVATE | MAP_FIXED, -1, 0) == pages);
}

MAKES grown_mapping(void)
{
    sink = fill(mremap(MAP(MiB, PRIVATE, -1), MiB, 10 * MiB, MREMAP_MAYMOVE), 10 * MiB, 1);
}

MAKES shared_mapping(void)
{
    sink = fill(MAP(8 * MiB, MAP_SHARED | MAP_ANONYMOUS, -1), 8 * MiB, 1);
}

static int written_file(int file, size_t size)
{
    static char block[64 * KiB];
    for (size_t at = 0; at < size; at += sizeof block)
        CHECK(write(file, block, sizeof block) == (ssize_t)sizeof block);
    return file;
}

static void map_file(int file, size_t size)
{
    const char *pages = MAP(size, MAP_SHARED, written_file(file, size));
    CHECK(holds(pages, size, 0));
}

static void *deep_thread(void *done)
{
    char frame[5 * MiB];
    sink = fill(frame, sizeof frame, 1);
    raise_flag(done);
    pause();
    return NULL;
}

static void everything(void)
{
    static bool done;
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, 8 * MiB) == 0 &&
          pthread_create(&(pthread_t){0}, &attributes, deep_thread, &done) == 0);
    WAIT_UNTIL(raised(&done));
    dense_buffer();
    quarter_used_buffer();
    kilobyte_blocks();
    tiny_blocks();
    half_used_mapping();
    cut_mapping();
    grown_mapping();
    shared_mapping();
    sink = fill(variables, sizeof variables, 1);
    map_file(open("model.safetensors", O_RDWR | O_CREAT, 0600), 20 * MiB);
    map_file(memfd_create("queue", 0), 4 * MiB);
    kept_half();
}

/* tarn sees no call for this one. */
static void hidden(void)
{
    sink = fill((void *)syscall(SYS_mmap, NULL, 30 * MiB, PROT_READ | PROT_WRITE, PRIVATE, -1, 0),
                30 * MiB, 1);
    dense_buffer();
}

/* It is over before `tarn record` would look by itself. */
MAKES brief_spike(bool is_mapped)
{
    char *pages = is_mapped ? MAP(48 * MiB, PRIVATE, -1) : malloc(48 * MiB);
    fill(pages, 48 * MiB, 1);
    if (is_mapped)
        munmap(pages, 48 * MiB);
    else
        free(pages);
    malloc_trim(0);
}

MAKES used_twice(void)
{
    for (int round = 0; round < 2; round++)
        free(fill(malloc(24 * MiB), 24 * MiB, 1));
}

static char *written, *read_only;

MAKES rewritten_by_workers(void)
{
    written = fill(malloc(20 * MiB), 20 * MiB, 1);
}

MAKES read_by_workers(void)
{
    read_only = fill(malloc(60 * MiB), 60 * MiB, 1);
}

MAKES own_to_a_worker(void)
{
    sink = fill(malloc(10 * MiB), 10 * MiB, 1);
}

/* The parent exits while three workers are still there. */
static void workers(void)
{
    rewritten_by_workers();
    read_by_workers();
    kilobyte_blocks();
    int ready[2];
    CHECK(pipe(ready) == 0);
    for (int number = 0; number < 3; number++) {
        if (fork_child() != 0) {
            CHECK(read(ready[0], &(char){0}, 1) == 1);
            continue;
        }
        CHECK(holds(read_only, 60 * MiB, 1));
        fill(written, 20 * MiB, 2);
        own_to_a_worker();
        CHECK(write(ready[1], "", 1) == 1);
        pause();
    }
}

/* Run in a container, which pays for these though no process maps them. */
static void unmapped(const char *shared_path)
{
    written_file(open("log", O_WRONLY | O_CREAT, 0600), 30 * MiB);
    written_file(open(shared_path, O_WRONLY | O_CREAT, 0600), 16 * MiB);
    dense_buffer();
}

static void *other_arena(void *unused)
{
    blocks(100 * MiB, 3000);
    return unused;
}

MAKES leaking_step(void)
{
    BLOCKS(MiB, 500);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    if (is(scene, "everything")) {
        everything();
    } else if (is(scene, "hidden")) {
        hidden();
    } else if (is(scene, "spike")) {
        brief_spike(is(words[2], "mapped"));
    } else if (is(scene, "holes")) {
        kept_half();
        dense_buffer();
    } else if (is(scene, "idle")) {
        used_twice();
        half_used_mapping();
        CHECK(munmap(fill(MAP(8 * MiB, PRIVATE, -1), 8 * MiB, 1), 8 * MiB) == 0);
    } else if (is(scene, "sparse")) {
        quarter_used_buffer();
        used_twice();
    } else if (is(scene, "workers")) {
        workers();
    } else if (is(scene, "unmapped")) {
        unmapped(words[2]);
    } else if (is(scene, "thread")) {
        join(start_thread(other_arena, NULL));
    } else {
        CHECK(is(scene, "leak"));
        dense_buffer();
        for (int step = 0; step < 100; step++) {
            leaking_step();
            usleep(20000);
        }
    }
    const char *sign = getenv("THEN_WAIT");
    if (sign != NULL && open(sign, O_WRONLY | O_CREAT, 0600) >= 0)
        pause();
    return 0;
}
