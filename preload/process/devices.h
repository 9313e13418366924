/* What the process holds on each GPU, and its pinned memory. It keeps the totals for the live page,
 * and passes the events on to a recording. It calls no CUDA function: the adapters do.
 *
 * Thread-safe, and leaves errno alone. A call from a signal handler that has interrupted tarn does
 * nothing. A `number` is a device's, below MOST_DEVICES. */
#pragma once

#include "engine/type.h"
#include "format/devices.h"

/* A device is added before any other call names it. */
bool devices_know(unsigned number);
void devices_add(unsigned number, struct device_bus bus);

/* The CUDA runtime has just allocated DEVICE_DIRECT or DEVICE_SEGMENTS. `type` may be NULL. */
void devices_allocated(unsigned number, enum device_part part, uintptr_t address, size_t size,
                       const struct tarn_type *type);
void devices_pinned(uintptr_t address, size_t size);

/* Before any of those is freed. An unknown address is passed over. */
void devices_freeing(uintptr_t address);

/* Before the runtime frees all that it has allocated on the device. */
void devices_resetting(unsigned number);

/* A block of PyTorch's was allocated, or freed if `size` is 0. The totals are those after it. The
 * calls for one device come one at a time. */
void devices_block(unsigned number, uintptr_t address, size_t size, const struct tarn_type *type,
                   uint64_t allocated, uint64_t reserved);

/* An allocation failed. `free` and `capacity` are the whole device's, or both 0. */
void devices_refused(unsigned number, enum device_part part, size_t size, size_t free,
                     size_t capacity);

/* A child has none of its parent's memory on a device. If the parent had used one, CUDA does not
 * work in the child, though PyTorch may free the tensors that it has inherited. */
void devices_after_fork_in_child(void);
bool devices_are_inherited(void);
