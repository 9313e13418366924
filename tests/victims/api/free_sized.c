/* Frees one big buffer and one small with the C23 function named, which glibc may lack. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void *function = dlsym(RTLD_DEFAULT, argv[1]);
    CHECK(function != NULL);
    const size_t sizes[] = {0, 256, BIG};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t size = sizes[i];
        void *buffer = NULL;
        if (is(argv[1], "free_sized")) {
            buffer = size ? filled(size, 1) : NULL;
            ((void (*)(void *, size_t))function)(buffer, size);
        } else {
            buffer = size ? fill(aligned_alloc(256, size), size, 1) : NULL;
            ((void (*)(void *, size_t, size_t))function)(buffer, 256, size);
        }
    }
}
