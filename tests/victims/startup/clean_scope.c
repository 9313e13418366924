/* Nothing that tarn uses enters the program's symbol scope, and the system's C++ runtime is not
 * loaded: either would displace the copy that a host ships. */
#include "victim.h"

int main(void)
{
    use(BIG);
    leave_idle_memory();
    const char *symbols[] = {"_Unwind_Resume", "unw_backtrace", "_Ux86_64_step", "mallctl",
                             "malloc_conf",    "lzma_code",     "__cxa_throw"};
    for (size_t i = 0; i < COUNT(symbols); i++)
        check(!dlsym(RTLD_DEFAULT, symbols[i]), symbols[i], __FILE__, __LINE__);
    CHECK(!dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD));
    CHECK(!dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_NOLOAD));
}
