#include "findings/runtimes.h"

#include "base/arith.h"
#include "base/text.h"
#include "util/files.h"
#include "util/words.h"

#define THREAD_LIBRARIES "libc.so* libc-2.* libpthread* libstdc++*"

const struct runtime RUNTIMES[] = {
    {
        .name = "ONNX Runtime",
        /* Extend is often inlined. */
        .functions = "onnxruntime::BFCArena::Extend onnxruntime::BFCArena::AllocateRawInternal",
        .modules = "libonnxruntime.so* onnxruntime_pybind11_state*",
        .setting = "SessionOptions.enable_cpu_mem_arena = False (DisableCpuMemArena in C)",
        .loaders = "onnxruntime::InferenceSession::Initialize onnxruntime::InferenceSession::Load* "
                   "OrtApis::CreateSession* _create_inference_session",
    },
    {
        .name = "ggml",
        .functions = "ggml_gallocr_reserve* ggml_backend_sched_reserve",
    },
    {
        .name = "TensorFlow",
        .functions = "tsl::BFCAllocator::Extend tensorflow::BFCAllocator::Extend",
        .setting = "TF_ONEDNN_USE_SYSTEM_ALLOCATOR=1",
        .thread_modules = "libtensorflow*",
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
    {
        .name = "JAX",
        .thread_modules = "libjax_common.so xla_extension.so",
        .inline_setting = "jax.config.update(\"jax_cpu_enable_async_dispatch\", False)",
    },
    {
        .name = "CTranslate2",
        .thread_modules = "libctranslate2*",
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

static bool has_function(const struct sites *sites, const struct site *site, const char *patterns)
{
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame; patterns != NULL && (frame = frame_walk_next(&walk)) != NULL;) {
        if (patterns_match(patterns, frame->name))
            return true;
    }
    return false;
}

static bool is_in(const struct module *module, const char *patterns)
{
    return patterns != NULL && module != NULL && patterns_match(patterns, path_name(module->path));
}

/* By the frame that asked for the memory, if that has no name. */
static bool looks_like_arena(const struct runtime *runtime, const struct sites *sites,
                             const struct site *site)
{
    struct frame_walk walk = {sites, site, 0, 0};
    const struct frame *frame = frame_walk_next(&walk);
    while (frame != NULL && frame->is_wrapper)
        frame = frame_walk_next(&walk);
    return frame != NULL && frame->function == NULL &&
           is_in(frame_walk_location(&walk)->module, runtime->modules) &&
           (runtime->any_sizes || gets_doubling_blocks(site));
}

/* The file in which the site's thread began. NULL if the stack does not reach the thread's start,
 * or has a line of Python, as a callback does: that line is then the one to show. */
static const struct module *thread_module(const struct sites *sites, const struct site *site)
{
    const struct module *first = NULL;
    const struct module *module = NULL;
    for (size_t level = 0; level < site->depth; level++) {
        const struct location *location = &sites->locations.items[site->locations[level]];
        if (location->frames.count != 0 && location->frames.items[0].is_python)
            return NULL;
        module = location->module;
        first = is_in(module, THREAD_LIBRARIES) ? first : module;
    }
    return !site->truncated && is_in(module, THREAD_LIBRARIES) ? first : NULL;
}

static void mark_buffers(const struct runtime *runtime, const struct sites *sites,
                         struct site *site)
{
    /* A matrix of weights often has the size of an arena's block. */
    bool is_named_arena = has_function(sites, site, runtime->functions);
    if (!is_named_arena && has_function(sites, site, runtime->loaders))
        site->weights = runtime->name;
    else if (is_named_arena || looks_like_arena(runtime, sites, site))
        site->arena = runtime->name;
}

static const char *remark_of(struct sites *sites, const struct site *site)
{
    char remark[64];
    struct text text = TEXT_OVER(remark);
    if (site->arena != NULL)
        text_add(&text, "%s arena", site->arena);
    else if (site->weights != NULL)
        text_add(&text, "%s weights", site->weights);
    else if (site->worker_of != NULL)
        text_add(&text, "%s thread, no line", site->worker_of);
    return text.length != 0 ? intern_string(&sites->strings, remark) : NULL;
}

void runtimes_mark_sites(struct sites *sites)
{
    for (size_t number = 0; number < sites->all.count; number++) {
        struct site *site = sites->all.items[number];
        const struct module *thread = thread_module(sites, site);
        for (const struct runtime *runtime = RUNTIMES; runtime < RUNTIMES + RUNTIME_COUNT;
             runtime++) {
            if (site->usage.ever_held != 0 && site->arena == NULL && site->weights == NULL)
                mark_buffers(runtime, sites, site);
            if (is_in(thread, runtime->thread_modules))
                site->worker_of = runtime->name;
        }
        site->remark = remark_of(sites, site);
    }
}
