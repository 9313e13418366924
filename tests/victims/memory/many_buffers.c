/* Thousands of live buffers of mixed kinds take few mappings, of which a process may have 65,530.
 */
#include "victim.h"

int main(void)
{
    static char *buffers[6000];
    for (size_t i = 0; i < COUNT(buffers); i++)
        CHECK((buffers[i] = i % 2 ? malloc(70000) : calloc(1, 70000)) != NULL);
    for (size_t i = 0; i < COUNT(buffers); i += 3)
        free(buffers[i]);
    malloc_trim(0);

    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        lines += letter == '\n';
    CHECK(lines < 1000);
}
