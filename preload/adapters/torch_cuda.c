/* PyTorch's caching allocator for GPUs, which tells its profiler of every block and every failure,
 * whether or not one is running. It holds the device's lock meanwhile. */
#include "adapters/adapter.h"
#include "adapters/cuda.h"
#include "process/type_hint.h"

#define REPORT_FAILURE "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

/* A block is rounded up to 512 bytes, and is not split for a rest of up to 1 MiB. */
#define MOST_PADDING (MIB + 512)

/* c10::Device. ROCm's builds say CUDA too. */
struct device {
    int8_t type, index;
};
#define DEVICE_TYPE_CUDA 1

static const struct tarn_type *type_of_block(size_t size)
{
    return size - type_hint.size < MOST_PADDING ? type_hint_take(type_hint.size) : NULL;
}

EXPORT void torch_report_block(void *data, int64_t change, size_t allocated, size_t reserved,
                               struct device device) __asm__(TORCH_REPORT_BLOCK);
void torch_report_block(void *data, int64_t change, size_t allocated, size_t reserved,
                        struct device device)
{
    static struct hook hook = {.symbol = TORCH_REPORT_BLOCK};
    const void *caller = __builtin_return_address(0);
    if (device.type == DEVICE_TYPE_CUDA && change != 0 && cuda_meet_device(device.index, caller)) {
        size_t size = change > 0 ? (size_t)change : 0;
        devices_block((unsigned)device.index, (uintptr_t)data, size,
                      size != 0 ? type_of_block(size) : NULL, allocated, reserved);
    }
    __typeof__(torch_report_block) *report = hook_resolve(&hook, caller).function;
    if (report != NULL)
        report(data, change, allocated, reserved, device);
}

EXPORT void torch_report_failure(int64_t size, size_t allocated, size_t reserved,
                                 struct device device) __asm__(REPORT_FAILURE);
void torch_report_failure(int64_t size, size_t allocated, size_t reserved, struct device device)
{
    static struct hook hook = {.symbol = REPORT_FAILURE};
    const void *caller = __builtin_return_address(0);
    if (device.type == DEVICE_TYPE_CUDA && cuda_meet_device(device.index, caller)) {
        /* It has just emptied its cache, which shows in no other way with expandable segments. */
        devices_block((unsigned)device.index, 0, 0, NULL, allocated, reserved);
        cuda_note_refusal(device.index, DEVICE_TENSORS, (size_t)size, caller);
    }
    __typeof__(torch_report_failure) *report = hook_resolve(&hook, caller).function;
    if (report != NULL)
        report(size, allocated, reserved, device);
}
