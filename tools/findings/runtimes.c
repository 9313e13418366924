#include "findings/runtimes.h"

#include "base/arith.h"
#include "util/files.h"
#include "util/words.h"

const struct runtime RUNTIMES[] = {
    {
        .name = "ONNX Runtime",
        /* Extend is often inlined. */
        .functions = "onnxruntime::BFCArena::Extend onnxruntime::BFCArena::AllocateRawInternal",
        .modules = "libonnxruntime.so* onnxruntime_pybind11_state*",
        .setting = "SessionOptions.enable_cpu_mem_arena = False (DisableCpuMemArena in C)",
    },
    {
        .name = "ggml",
        .functions = "ggml_gallocr_reserve* ggml_backend_sched_reserve",
    },
    {
        .name = "TensorFlow",
        .functions = "tsl::BFCAllocator::Extend tensorflow::BFCAllocator::Extend",
        .setting = "TF_ONEDNN_USE_SYSTEM_ALLOCATOR=1",
    },
    {
        /* The interpreter's own arena, and that of its default delegate, XNNPACK. */
        .name = "LiteRT",
        .functions = "tflite::SimpleMemoryArena::Commit xnn_plan_memory",
    },
    {
        /* Blocks of any size that only grow. Those of reordered weights look the same. */
        .name = "OpenVINO",
        .modules = "libopenvino_intel_cpu_plugin.so",
        .any_sizes = true,
    },
};

const size_t RUNTIME_COUNT = COUNT_OF(RUNTIMES);

/* An arena that grows by doubling asks for no size more than twice. */
static bool gets_doubling_blocks(const struct site *site)
{
    const struct site_behaviour *behaviour = &site->behaviour;
    uint64_t sizes = (uint64_t)__builtin_popcountl(behaviour->block_sizes);
    return sizes != 0 && !behaviour->other_buffers &&
           site->usage.of[FIGURE_GETS] <= 2 * sizes * behaviour->processes;
}

static bool follows(const struct runtime *runtime, const struct sites *sites,
                    const struct site *site)
{
    bool asked = false; /* the frame that asked for the memory has been seen */
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;) {
        if (runtime->functions != NULL && patterns_match(runtime->functions, frame->name))
            return true;
        if (asked || frame->is_wrapper)
            continue;
        asked = true;
        const struct module *module = frame_walk_location(&walk)->module;
        if (runtime->modules != NULL && module != NULL && frame->function == NULL &&
            (runtime->any_sizes || gets_doubling_blocks(site)) &&
            patterns_match(runtime->modules, path_name(module->path)))
            return true;
    }
    return false;
}

void runtimes_mark_arenas(struct sites *sites)
{
    for (size_t number = 0; number < sites->all.count; number++) {
        struct site *site = sites->all.items[number];
        for (size_t row = 0; row < RUNTIME_COUNT && site->arena == NULL; row++)
            if (site->usage.ever_held != 0 && follows(&RUNTIMES[row], sites, site))
                site->arena = RUNTIMES[row].name;
    }
}
