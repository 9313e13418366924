/* Lists a folder of /proc/PID, such as that of the threads or the descriptors. */
#pragma once

#include "os/sys.h"

/* Calls `visit` with each number in it until that returns true. Fails if it cannot be opened. */
bool folder_find_number(pid_t process, const char *name, bool (*visit)(int number, void *context),
                        void *context);
