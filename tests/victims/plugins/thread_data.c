/* A library with thread-local data, big enough that the loader's block for it passes the threshold.
 */
#include "victim.h"

static __thread char data[70 * KiB];

void use_thread_data(void)
{
    CHECK(data[0] == data[sizeof data - 1]);
    data[sizeof data - 1] = ++data[0];
    use_site(1);
}

/* Constructors and destructors run under the loader's lock. */
__attribute__((constructor, destructor)) static void under_loader_lock(void)
{
    use_site(2);
}
