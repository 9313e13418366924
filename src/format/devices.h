/* How the memory of a GPU appears in a recording and on the live page. */
#pragma once

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#define MOST_DEVICES 16

/* A device's number depends on CUDA_VISIBLE_DEVICES, so its address on the PCI bus tells it from
 * others: "0000:3b:00.0". It is empty if the runtime does not say. */
struct device_bus {
    char text[16];
};

/* Each has a DOMAIN_DEVICE, whose name is one of the prefixes below and then the bus address. */
enum device_part {
    DEVICE_TENSORS,  /* the blocks of PyTorch's caching allocator; a LEVEL has its two totals */
    DEVICE_DIRECT,   /* what else the CUDA runtime has allocated */
    DEVICE_SEGMENTS, /* what the caching allocator got from cudaMalloc, and cuts its blocks from */
    DEVICE_PART_COUNT
};

static inline const char *device_part_prefix(enum device_part part)
{
    return part == DEVICE_TENSORS  ? "PyTorch on "
           : part == DEVICE_DIRECT ? "cudaMalloc on "
                                   : "PyTorch's segments on ";
}

/* In bytes. The first two are PyTorch's, as torch.cuda.memory_stats() has them. */
struct device_levels {
    uint64_t allocated, reserved, direct;
};

struct live_device {
    uint64_t number; /* as the process knows it */
    struct device_bus bus;
    struct device_levels levels;
    uint64_t failures; /* of allocations, for lack of memory */
    uint64_t is_used;
};

/* The runtime and the driver differ in the case of the digits, and in their leading zeros. */
static inline struct device_bus device_bus_of(const char *text)
{
    struct device_bus bus = {0};
    size_t length = strlen(text);
    size_t most = sizeof "0000:3b:00.0" - 1;
    text += length > most ? length - most : 0;
    for (size_t at = 0; isxdigit((unsigned char)text[at]) || text[at] == ':' || text[at] == '.';
         at++)
        bus.text[at] = (char)tolower((unsigned char)text[at]);
    return bus;
}
