/* One process runs this program three times over, with a failed exec in each. */
#include "victim.h"

int main(int argc, char **argv)
{
    leave_idle_memory();
    CHECK(execl("./missing", "missing", NULL) == -1);
    use(BIG);
    if (argc < 3)
        CHECK(execl("/proc/self/exe", argv[0], "again", argv[1], NULL) != -1);
}
