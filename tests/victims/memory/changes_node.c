/* Needs a machine that lists several NUMA nodes. It answers getcpu itself, with one node and then
 * another: a buffer that is reused on the second must get fresh pages once, and harm no neighbour.
 */
#include <stdarg.h>
#include <sys/syscall.h>

#include "victim.h"

#define SIZE (8 * MiB)

static unsigned node;

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t index = 0; index < COUNT(words); index++)
        words[index] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_getcpu) {
        *(unsigned *)words[1] = node;
        return 0;
    }
    static long (*real)(long, ...);
    if (real == NULL)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static size_t count_fresh(void)
{
    size_t fresh = 0;
    for (int round = 0; round < 20; round++) {
        unsigned char is_resident;
        char *buffer = malloc(SIZE);
        CHECK(mincore(buffer + SIZE / 2, PAGE, &is_resident) == 0);
        fresh += (is_resident & 1) == 0;
        check_and_free(fill(buffer, SIZE, 3), SIZE, 3);
    }
    return fresh;
}

int main(void)
{
    char *before = filled(BIG, 1), *between = malloc(SIZE), *after = filled(BIG, 2);
    free(between);
    CHECK(count_fresh() == 1);
    node = 1;
    CHECK(count_fresh() == 1);
    CHECK(holds(before, BIG, 1) && holds(after, BIG, 2));
}
