/* Opens a runtime privately, a second copy beside it, and the first again after closing it. */
#include "victim.h"

int main(void)
{
    void *first = open_plugin("runtime", RTLD_LOCAL);
    call(first, "infer");
    void *copy = open_plugin_copy("runtime", 1);
    call(copy, "infer");
    CHECK(dlclose(first) == 0);
    call(copy, "infer");
    CHECK(dlopen(plugin_path("runtime"), RTLD_NOW | RTLD_NOLOAD) == NULL);
    call(open_plugin("runtime", RTLD_LOCAL), "infer");
}
