/* Overwrites its environment before its first big buffer, as setproctitle does. */
#include "victim.h"

int main(void)
{
    for (char **entry = environ; *entry; entry++)
        fill(*entry, strlen(*entry), 'x');
    CHECK(clearenv() == 0);
    use(BIG);
    in_child(leave_idle_memory);
}
