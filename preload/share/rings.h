/* A direct read through io_uring writes to its pages long after the call. But libuv, and so uvloop
 * and Node, always has a ring, for nothing but epoll_ctl. This tells that one from others. */
#pragma once

#include "os/sys.h"

#define RING_PATH "anon_inode:[io_uring]"

/* Whether the process has `count` rings, each shaped like libuv's and with every request complete.
 * Unless `is_thorough`, it looks no further than the last of them. */
bool rings_are_idle(pid_t process, size_t count, bool is_thorough);
