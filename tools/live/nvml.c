#include "live/nvml.h"

#include <dlfcn.h>

#include "base/clock.h"
#include "util/files.h"
#include "util/words.h"

#define NVML_SUCCESS 0
#define MOST_USERS 256

/* As in nvml.h. */
struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_pci {
    char short_bus[16];
    unsigned numbers[5];
    char bus[32];
};

/* Of version 2. Some drivers of the 535 series write longer ones for version 3. */
struct nvml_process {
    unsigned pid;
    unsigned long long used;
    unsigned instances[2];
};

static struct {
    bool was_tried, is_open;
    int (*init)(void);
    int (*get_device)(unsigned index, void **device);
    int (*get_memory)(void *device, struct nvml_memory *memory);
    int (*get_pci)(void *device, struct nvml_pci *pci);
    int (*get_processes)(void *device, unsigned *count, struct nvml_process *processes);
} nvml;

static bool open_library(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library != NULL && (nvml.init = dlsym(library, "nvmlInit_v2")) != NULL &&
           (nvml.get_device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2")) != NULL &&
           (nvml.get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo")) != NULL &&
           (nvml.get_pci = dlsym(library, "nvmlDeviceGetPciInfo_v3")) != NULL &&
           (nvml.get_processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v2")) !=
               NULL &&
           nvml.init() == NVML_SUCCESS;
}

static void add_device(struct reading *reading, void *device)
{
    struct nvml_memory memory;
    struct nvml_pci pci;
    struct nvml_process users[MOST_USERS];
    unsigned count = MOST_USERS;
    int error = nvml.get_processes(device, &count, users);
    if ((error == NVML_SUCCESS && count == 0) || nvml.get_memory(device, &memory) != NVML_SUCCESS ||
        nvml.get_pci(device, &pci) != NVML_SUCCESS)
        return;
    struct device_reading *one = ARRAY_PUSH(reading->devices);
    *one = (struct device_reading){device_bus_of(pci.bus), memory.total, memory.used, false};
    for (unsigned index = 0; error == NVML_SUCCESS && index < count; index++)
        one->is_own |= reading_find(reading, users[index].pid) != NULL;
}

void nvml_measure(struct reading *reading)
{
    reading->device_time = clock_now();
    bool has_driver = false;
    for (size_t index = 0; index < reading->files.count; index++)
        has_driver |= starts_with(path_name(reading->files.items[index].path), "libcuda.so");
    if (has_driver && !nvml.was_tried) {
        nvml.was_tried = true;
        nvml.is_open = open_library();
        reading->device_time = clock_now();
    }
    void *device;
    for (unsigned index = 0; has_driver && nvml.is_open && index < MOST_DEVICES; index++)
        if (nvml.get_device(index, &device) == NVML_SUCCESS)
            add_device(reading, device);
}
