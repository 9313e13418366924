/* Plug-ins come and go, allocating under the loader's lock, while other threads unwind. */
#include "victim.h"

int main(void)
{
    struct crowd crowd;
    start_crowd(&crowd);
    for (int round = 0; round < 200; round++)
        CHECK(dlclose(open_plugin(round % 2 ? "thread_data" : "first", RTLD_LOCAL)) == 0);
    stop_crowd(&crowd);
}
