/* A block is unmapped by the length that was used, and the rest of it stays.
 * report: https://github.com/circonus-labs/libmtev/pull/477
 * cure: unmap these mappings
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK (1 << 20)

int main(void)
{
    for (int request = 0; request < 80; request++) {
        char *body = calloc(1, BLOCK);
        char *block = mmap(NULL, BLOCK, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* cause */
        memcpy(block, body, BLOCK);
        munmap(block, BLOCK / 4);
        free(body);
        usleep(20000);
    }
    return 0;
}
