/* Two simulated GPUs, of which all processes share one account: a file in $SIMULATED_GPUS. Memory
 * is only addresses, and a kernel does nothing. */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEVICES 2
#define CAPACITY ((size_t)4 << 30)
#define CONTEXT_SIZE ((size_t)300 << 20)
#define MOST_USERS 256
#define BUS_OF(device) (0x3b + (device))

struct user {
    pid_t pid;
    size_t used[DEVICES];
};

static inline struct user *all_users(void)
{
    static struct user *users;
    if (users != NULL)
        return users;
    char path[4096];
    snprintf(path, sizeof path, "%s/users", getenv("SIMULATED_GPUS"));
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, sizeof *users * MOST_USERS) != 0)
        abort();
    users = mmap(NULL, sizeof *users * MOST_USERS, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return users;
}

static inline size_t used_by(const struct user *user, int device)
{
    return user->pid != 0 && kill(user->pid, 0) == 0 ? user->used[device] : 0;
}

static inline size_t used_of(int device)
{
    size_t used = 0;
    for (size_t place = 0; place < MOST_USERS; place++)
        used += used_by(&all_users()[place], device);
    return used;
}

/* The driver has these for the runtime. `device` is one of all, whichever are visible. */
int visible_count(void);
int device_of(int ordinal);
void make_context(int device);
void *device_allocate(int device, size_t size);
bool device_free(void *address);
void device_reset(int device);

/* The device that has the address, or -1. */
int device_at(const void *address);
