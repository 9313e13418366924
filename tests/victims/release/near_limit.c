/* Runs in a control group of 128 MiB, and holds 80 MiB idle in pieces too small to use. Then:
 *   grow     it asks for 80 MiB in one buffer;
 *   roomy    the same, in a group with room to spare;
 *   foreign  it maps memory of its own up to near the limit, and waits for the idle memory to go.
 */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    unmap_when_freed();
    char *pieces[4];
    for (size_t i = 0; i < COUNT(pieces); i++) {
        pieces[i] = filled(20 * MiB, 1);
        filled(BIG, 2);
    }
    /* Pages that were used only once would not stay. */
    for (size_t i = 0; i < COUNT(pieces); i++) {
        free(pieces[i]);
        pieces[i] = filled(20 * MiB - PAGE, 1);
    }
    for (size_t i = 0; i < COUNT(pieces); i++)
        free(pieces[i]);

    if (!is(argv[1], "foreign")) {
        char *buffer = filled(80 * MiB, 3);
        CHECK(is(argv[1], "roomy") || resident() < 128 * MiB);
        check_and_free(buffer, 80 * MiB, 3);
        return 0;
    }
    for (int taken = 0; taken < 90; taken++) {
        WAIT_UNTIL(resident() < 119 * MiB);
        fill(map(1 * MiB), 1 * MiB, 4);
    }
}
