/* One call site makes temporaries that it fills, and buffers that it keeps. Prints its peak in KiB
 * and its page faults.
 *
 * Usage: HOW KEPT TEMPORARY_KIB KEPT_KIB TEMPORARIES, the last for each buffer that is kept. HOW is
 *   heads    kept buffers are written at their start;
 *   strided  once in every MiB;
 *   dense    all over;
 *   calloc, realloc  as `heads`, from that call;
 *   random   as `heads`, with sizes up to twice as big, and only on average so many temporaries;
 *   waves    as `strided`, and all are freed after every twelfth;
 *   masked   as `strided`, after a buffer as big as all of them was freed untouched;
 *   overlap  as `heads`, and each temporary lives until the next but one is made. */
#include "victim.h"

static const char *how;

static NOINLINE char *get(size_t size)
{
    char *data = is(how, "calloc")    ? calloc(1, size)
                 : is(how, "realloc") ? realloc(malloc(BIG), size)
                                      : malloc(size);
    CHECK(data != NULL);
    return data;
}

static size_t vary(size_t least, size_t spread, size_t usual)
{
    return is(how, "random") ? least + (size_t)random() % (spread + 1) : usual;
}

int main(int argc, char **argv)
{
    CHECK(argc == 6);
    how = argv[1];
    size_t count = strtoul(argv[2], NULL, 10), temporaries = strtoul(argv[5], NULL, 10);
    size_t temporary = strtoul(argv[3], NULL, 10) * KiB, size = strtoul(argv[4], NULL, 10) * KiB;
    char **kept = (char **)(void *)map(count * sizeof *kept);
    char *older[2] = {NULL, NULL};
    size_t first = 0;
    if (is(how, "masked")) {
        use(BIG);
        free(get((count + 1) * size));
    }
    for (size_t index = 0; index < count; index++) {
        for (size_t left = vary(0, 2 * temporaries, temporaries); left != 0; left--) {
            size_t length = vary(temporary, temporary, temporary);
            char *data = get(length);
            touch(data, length, PAGE);
            free(is(how, "overlap") ? older[0] : data);
            older[0] = older[1];
            older[1] = data;
        }
        kept[index] = fill(get(vary(size, size, size)), is(how, "dense") ? size : size / 160, 1);
        if (is(how, "strided") || is(how, "waves") || is(how, "masked"))
            touch(kept[index], size, MiB);
        while (is(how, "waves") && index % 12 == 11 && first <= index)
            check_and_free(kept[first++], size / 160, 1);
    }
    for (size_t index = first; index < count; index++)
        CHECK(holds(kept[index], size / 160, 1));
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    printf("%zu %ld\n", read_field("/proc/self/status", "VmHWM:", 10), usage.ru_minflt);
}
