/* Takes readings of a command's memory while it runs, on a thread of the process that started it,
 * and keeps a bounded number of them in the recording's folder. It reads now and then, when the
 * memory reaches a new high, and when a process rings the bell (format/bell.h). Whatever fails, the
 * command runs on, and the account has fewer readings. Under a window it also keeps the history,
 * and the folder within its bounds. */
#pragma once

#include "live/scope.h"

struct monitor;

/* Before the command starts; or it takes over the scope of processes that are `running`. `window`
 * is 0 for none. Returns NULL if the folder takes no file. */
struct monitor *monitor_open(const char *folder, uint64_t window, struct scope *running);

/* These two take NULL. The thread inherits the caller's blocked signals. */
void monitor_start(struct monitor *monitor);

/* Returns whether the kernel has killed a process of the cgroup for lack of memory meanwhile. */
bool monitor_close(struct monitor *monitor);
