/* A backtrace, in terms that stay true when libraries come and go. */
#pragma once

#include "format/recording.h"

#define FRAME_ADDRESS_BITS 48
#define STACK_CALLER_FRAMES 4

struct stack {
    uint32_t id; /* equal for equal frames; 0 if unknown, or if the process cannot record */
    uint32_t count;
    bool truncated;
    uint32_t first_caller; /* the frames before it are those of Python's allocators */
    uintptr_t callers_end; /* on the stack, of STACK_CALLER_FRAMES frames from that one; or 0 */
    uint64_t frames[STACK_MAX_FRAMES]; /* innermost first */
};

/* A frame is a module's id, and a return address as that module's file counts it; or
 * MODULE_OF_SOURCES, and a source's id. */
static inline uint64_t frame_make(uint32_t module, uint64_t address)
{
    return (uint64_t)module << FRAME_ADDRESS_BITS | address;
}

static inline uint32_t frame_module(uint64_t frame)
{
    return (uint32_t)(frame >> FRAME_ADDRESS_BITS);
}

static inline uint64_t frame_address(uint64_t frame)
{
    return frame & ((UINT64_C(1) << FRAME_ADDRESS_BITS) - 1);
}
