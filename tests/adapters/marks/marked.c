/* Strict C89 and C++98. marked next|bracket|odd: serves five requests, each of its own size. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tarn-mark.h>

static void *volatile buffer;

static void use(size_t size)
{
    buffer = malloc(size);
    free(buffer);
}

int main(int argc, char **argv)
{
    static char endless[5000];
    const char *odd[5] = {NULL, "", "\377\n\"", endless, "last"};
    size_t request;
    if (argc != 2)
        return 2;
    memset(endless, 'x', sizeof endless - 1);
    use(1000000);
    if (strcmp(argv[1], "odd") == 0)
        tarn_mark_end();
    for (request = 0; request < 5; request++) {
        errno = EDOM;
        if (strcmp(argv[1], "next") == 0)
            tarn_mark("request");
        else
            tarn_mark_begin(strcmp(argv[1], "odd") == 0 ? odd[request] : "request");
        if (errno != EDOM)
            return 1;
        use(100000 * (request + 1));
        if (strcmp(argv[1], "next") != 0)
            tarn_mark_end();
    }
    return 0;
}
