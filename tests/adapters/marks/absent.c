/* Calls the hooks as a program that probes for a runtime would, where none is loaded. */
#include "victim.h"

int main(void)
{
    void *(*get_base)(void) = dlsym(RTLD_DEFAULT, "OrtGetApiBase");
    CHECK(get_base != NULL && get_base() == NULL);
    const char *names[] = {"llama_decode", "TfLiteInterpreterInvoke", "LiteRtRunCompiledModel"};
    for (size_t index = 0; index < COUNT(names); index++) {
        int (*request)(void *, void *) = dlsym(RTLD_DEFAULT, names[index]);
        char batch[128] = {0};
        printf("%d\n", request(NULL, batch));
    }
}
