/* Reads how near this process is to a memory limit: that of its cgroup or of any above it, in
 * version 1 or 2, memory.high included. Takes no lock. */
#pragma once

#include <limits.h>

#include "base/arith.h"

struct cgroup_room {
    bool is_mounted;
    size_t limit;      /* the lowest, or SIZE_MAX */
    size_t kill_limit; /* the same without memory.high, which only slows a group down */
    bool limited;      /* and its use could be read */
    size_t room;       /* what can be added while staying an eighth below every limit */
    size_t shortfall;  /* or what must go to get there */
    size_t headroom;   /* what can be added before any limit is reached */
};

/* The reader's state and scratch space; all zero to begin with, but for `root`. */
struct cgroup {
    const char *root; /* put before every path: empty for this machine */
    /* For another process's group: whole paths of files to read in place of this process's. */
    const char *mounts_file, *groups_file;
    bool searched;
    bool version_2;
    char mount_point[512];
    char mount_root[512]; /* the group that the mount point shows */
    char path[PATH_MAX];
    char lines[4096];
};

/* Leaves the folder of this process's group in `path`. Returns false if it has none. */
bool cgroup_find(struct cgroup *cgroup);

/* After cgroup_find: in version 2 a group can lack the memory controller, and the nearest one above
 * that has it is charged. Leaves that one's folder in `path`, or else the top one's. */
void cgroup_rise_to_charged(struct cgroup *cgroup);

/* A number for this process's group that no other has: not on another host, and not one that is
 * made later at the same path, as for a container's restart. 0 if the kernel tells nothing. */
uint64_t cgroup_identity(struct cgroup *cgroup);

/* Pages of files that nobody maps count as free, since the kernel drops them first. They are only
 * looked up if the room would otherwise be less than `wanted`. */
struct cgroup_room cgroup_read(struct cgroup *cgroup, size_t wanted);
