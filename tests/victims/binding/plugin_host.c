/* plugin_host local|global|deep|namespace PLUGIN FUNCTION...: a C program that calls into a
 * plug-in. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    use(BIG);
    int flags = is(argv[1], "deep") ? RTLD_DEEPBIND : is(argv[1], "global") ? RTLD_GLOBAL : 0;
    void *plugin = is(argv[1], "namespace") ? dlmopen(LM_ID_NEWLM, plugin_path(argv[2]), RTLD_NOW)
                                            : open_plugin(argv[2], flags);
    CHECK(plugin != NULL);
    for (int i = 3; i < argc; i++)
        call(plugin, argv[i]);
    CHECK(dlclose(plugin) == 0);
    use(BIG);
}
