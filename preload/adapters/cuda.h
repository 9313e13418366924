/* What the adapter of PyTorch's GPU allocator needs of the CUDA runtime. `caller` is an address in
 * a library, and the runtime is the one that this library is bound to. */
#pragma once

#include "process/devices.h"

/* PyTorch's caching allocator calls this for each block. */
#define TORCH_REPORT_BLOCK "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

/* Before each event on the device. Returns whether tarn follows it. */
bool cuda_meet_device(int number, const void *caller);

/* After an allocation on the thread's current device has failed for lack of memory. */
void cuda_note_refusal(int number, enum device_part part, size_t size, const void *caller);
