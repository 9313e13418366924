/* host keep|close FUNCTION LIBRARY...: opens each library RTLD_LOCAL and calls the function. */
#include "victim.h"

int main(int argc, char **argv)
{
    for (int index = 3; index < argc; index++) {
        void *library = open_library(argv[index], RTLD_LOCAL);
        call(library, argv[2]);
        CHECK(is(argv[1], "keep") || dlclose(library) == 0);
    }
}
