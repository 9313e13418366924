/* Two workers of one container take turns at a request that needs most of its memory, in buffers of
 * the given size. Usage: KIB */
#include "victim.h"

#define REQUEST (72 * MiB)

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t size = strtoul(argv[1], NULL, 10) * KiB;
    unmap_when_freed();
    int to_child[2], to_parent[2];
    CHECK(pipe(to_child) == 0 && pipe(to_parent) == 0);
    pid_t child = fork_child();
    close(child != 0 ? to_parent[1] : to_child[1]);
    char token = 0;
    for (int turn = 0; turn < 6; turn++) {
        CHECK(child != 0 || read(to_child[0], &token, 1) == 1);
        static char *buffers[REQUEST / BIG];
        for (size_t index = 0; index < REQUEST / size; index++)
            buffers[index] = filled(size, turn + 1);
        for (size_t index = 0; index < REQUEST / size; index++)
            check_and_free(buffers[index], size, turn + 1);
        CHECK(write(child != 0 ? to_child[1] : to_parent[1], &token, 1) == 1);
        CHECK(child == 0 || read(to_parent[0], &token, 1) == 1);
    }
    CHECK(child == 0 || reap(child) == 0);
}
