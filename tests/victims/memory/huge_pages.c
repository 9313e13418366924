/* Which memory ends up on huge pages. Usage: CASE */
#include "victim.h"

static size_t on_huge_pages(void)
{
    return read_field("/proc/self/smaps_rollup", "AnonHugePages:", 10) * KiB;
}

/* Even after a very big buffer, which has small pages whatever the setting. */
static void reuse_densely(void)
{
    use(160 * MiB);
    for (int request = 0; request < 4; request++) {
        char *first = filled(32 * MiB, 1);
        use(32 * MiB);
        free(first);
    }
}

static void share_weights(void)
{
    size_t before = read_field("/proc/self/smaps_rollup", "Private_Dirty:", 10);
    leave_idle_memory();
    usleep(300000);
    CHECK(read_field("/proc/self/smaps_rollup", "Shared_Dirty:", 10) * KiB >= 64 * MiB);
    CHECK(before < 8 * KiB);
}

static void touch_each_chunk(char *data, size_t size)
{
    for (size_t at = 0; at < size; at += 2 * MiB)
        ((volatile char *)data)[at] = 1;
}

static char *promoted(size_t size)
{
    char *data = aligned_alloc(2 * MiB, size);
    memset(data, 1, size);
    leave_idle_memory();
    WAIT_UNTIL(on_huge_pages() >= size - 4 * MiB);
    return data;
}

/* The decay thread has been through the workspace once a dense buffer behind it is promoted. */
static void only_read(void)
{
    char *data = calloc(64, MiB);
    touch_each_chunk(data, 64 * MiB);
    for (size_t at = 0; at < 64 * MiB; at += 4 * KiB)
        (void)((volatile char *)data)[at];
    promoted(32 * MiB);
    usleep(600000);
    CHECK(on_huge_pages() <= 56 * MiB);
}

static void advise_against(void)
{
    char *small = aligned_alloc(2 * MiB, 64 * MiB);
    CHECK(madvise(small, 64 * MiB, MADV_NOHUGEPAGE) == 0);
    memset(small, 1, 64 * MiB);
    char *dropped = promoted(64 * MiB);
    CHECK(madvise(dropped, 64 * MiB, MADV_DONTNEED) == 0);
    touch_each_chunk(dropped, 64 * MiB);
    usleep(600000);
    CHECK(on_huge_pages() <= 24 * MiB);
}

static void follow_a_move(void)
{
    char *data = promoted(192 * MiB);
    promoted(16 * MiB);
    CHECK(realloc(data, 232 * MiB) != NULL);
    touch_each_chunk(malloc(190 * MiB), 190 * MiB);
    CHECK(read_field("/proc/self/smaps_rollup", "Anonymous:", 10) * KiB <= 256 * MiB);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (is(argv[1], "reused")) {
        reuse_densely();
        CHECK(on_huge_pages() >= 56 * MiB);
    } else if (is(argv[1], "none")) {
        reuse_densely();
        CHECK(on_huge_pages() == 0);
    } else if (is(argv[1], "at-once")) {
        filled(32 * MiB, 1);
        CHECK(on_huge_pages() >= 30 * MiB);
    } else if (is(argv[1], "weights")) {
        char *weights = filled(64 * MiB, 1);
        CHECK(on_huge_pages() == 0);
        leave_idle_memory();
        WAIT_UNTIL(on_huge_pages() >= 62 * MiB);
        CHECK(holds(weights, 64 * MiB, 1));
    } else if (is(argv[1], "only-read")) {
        only_read();
    } else if (is(argv[1], "advised")) {
        advise_against();
    } else if (is(argv[1], "moved")) {
        follow_a_move();
    } else {
        CHECK(is(argv[1], "forked"));
        filled(64 * MiB, 1);
        in_child(share_weights);
    }
}
