/* Closes one plug-in and loads another at its address, three times over. */
#include "victim.h"

int main(void)
{
    use(BIG);
    void *previous = NULL;
    bool reused = false;
    for (int round = 0; round < 6; round++) {
        void *plugin = open_plugin(round % 2 ? "second" : "first", RTLD_LOCAL);
        Dl_info where;
        CHECK(dladdr(dlsym(plugin, "enter"), &where) != 0);
        reused |= where.dli_fbase == previous;
        previous = where.dli_fbase;
        call(plugin, "enter");
        CHECK(dlclose(plugin) == 0);
    }
    CHECK(reused);
}
