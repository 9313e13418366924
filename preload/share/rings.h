/* A direct read through io_uring writes to its pages long after the call. But libuv, and so uvloop
 * and Node, always has a ring, for nothing but epoll_ctl. This tells that one from others. */
#pragma once

#include "os/sys.h"

#define RING_PATH "anon_inode:[io_uring]"
#define RING_REQUESTS_OFFSET 0x10000000 /* of the mapping that has them */

/* Whether that mapping shows no request but epoll_ctl. The counts alone prove nothing for others,
 * as one that completes many times hides one that is under way. No thread may run meanwhile. */
bool ring_serves_epoll(const uint8_t *requests, size_t size);

/* Whether the process has `count` rings, each shaped like libuv's and with every request complete.
 * Unless `is_thorough`, it looks no further than the last of them. */
bool rings_are_idle(pid_t process, size_t count, bool is_thorough);
