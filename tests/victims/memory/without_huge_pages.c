/* Runs a command with transparent huge pages disabled, as Redis does for itself. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc > 1 && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    CHECK(execv(argv[1], argv + 1) != -1);
}
