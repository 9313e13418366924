/* Opens a libpython, and starts it anew for each piece of code.
 *
 * usage: embedder LIBRARY CODE... */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (python == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(python, "Py_BytesMain");
    int status = 0;
    for (int index = 2; index < argc && status == 0; index++)
        status = run(3, (char *[]){"python", "-c", argv[index], NULL});
    return status;
}
