/* libnvidia-ml.so.1. The structures are those of nvml.h, and a handle is the device plus 1. */
#include "devices.h"

enum {
    SUCCESS = 0,
    INVALID_ARGUMENT = 2
};

struct pci {
    char short_bus[16];
    unsigned domain, bus, device, id, subsystem;
    char long_bus[32];
};

struct process {
    unsigned pid;
    unsigned long long used;
    unsigned gpu_instance, compute_instance;
};

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = DEVICES;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned device, intptr_t *handle)
{
    *handle = device + 1;
    return device < DEVICES ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, intptr_t *handle)
{
    *handle = 1;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(intptr_t handle, unsigned long long total_free_used[3])
{
    total_free_used[0] = CAPACITY;
    total_free_used[2] = used_of(handle - 1);
    total_free_used[1] = CAPACITY - total_free_used[2];
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(intptr_t handle, struct pci *pci)
{
    *pci = (struct pci){.bus = BUS_OF(handle - 1)};
    snprintf(pci->short_bus, sizeof pci->short_bus, "0000:%02X:00.0", pci->bus);
    snprintf(pci->long_bus, sizeof pci->long_bus, "00000000:%02X:00.0", pci->bus);
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(intptr_t handle, unsigned *count,
                                            struct process *processes)
{
    unsigned room = *count;
    *count = 0;
    for (const struct user *user = all_users(); user < all_users() + MOST_USERS; user++)
        if (used_by(user, handle - 1) != 0 && *count < room)
            processes[(*count)++] = (struct process){user->pid, user->used[handle - 1]};
    return SUCCESS;
}

/* PyTorch asks this one, to name the other processes in its message. */
int nvmlDeviceGetComputeRunningProcesses(intptr_t handle, unsigned *count, void *processes)
{
    *count = 0;
    return SUCCESS;
}
