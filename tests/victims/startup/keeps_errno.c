/* free leaves errno alone, and no call swallows a pending dlerror. */
#include "victim.h"

int main(void)
{
    CHECK(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
    const size_t sizes[] = {SMALL, BIG, 8 * MiB, 200 * MiB};
    for (size_t round = 0; round < 2000; round++) {
        char *buffer = malloc(sizes[round < 8 ? round % COUNT(sizes) : 1]);
        touch(buffer, 1, 1);
        errno = EDOM;
        free(buffer);
        CHECK(errno == EDOM);
    }
    const char *error = dlerror();
    CHECK(error && strstr(error, "no_such_symbol"));
}
