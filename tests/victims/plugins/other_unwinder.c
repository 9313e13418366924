/* Stands for an unwinder that the host ships, with libunwind's names and another layout behind
 * them. A call from tarn would be a crash. */
#include "victim.h"

#define FOREIGN(name)                                   \
    void name(void)                                     \
    {                                                   \
        check(false, "not " #name, __FILE__, __LINE__); \
    }

FOREIGN(unw_backtrace)
FOREIGN(unw_getcontext)
FOREIGN(unw_init_local)
FOREIGN(unw_step)
FOREIGN(unw_get_reg)
