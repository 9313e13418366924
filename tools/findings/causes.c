#include "findings/causes.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "util/files.h"
#include "util/words.h"

/* A variable that is named here must also be in KEPT_SETTINGS of live/scope.c. */
const struct cause CAUSES[CAUSE_COUNT] = {
    [CAUSE_PRIMITIVE_CACHE] =
        {
            .functions = "ideep::*",
            .spares_buffers = true,
            .holder = "oneDNN's and PyTorch's primitive caches",
            .reason = "Each new input shape adds kernels, up to 1,024 in each cache.",
            .settings = "ONEDNN_PRIMITIVE_CACHE_CAPACITY=16 LRU_CACHE_CAPACITY=16",
            .takes_zero = true,
            .cure = "pad the inputs to a few shapes",
            .versions = "PyTorch 2",
        },
    [CAUSE_OPENVINO_CACHE] =
        {
            .modules = "libopenvino_intel_cpu_plugin.so",
            .unless = "*compile_model* *import_model* *create_infer_request*",
            .spares_buffers = true,
            .holder = "OpenVINO's runtime cache",
            .reason = "Each new input shape adds a kernel for each layer.",
            .settings = "ONEDNN_PRIMITIVE_CACHE_CAPACITY=16",
            .takes_zero = true,
            .needs_both = true,
            .cure = "make sure that the model is compiled with {\"CPU_RUNTIME_CACHE_CAPACITY\": "
                    "\"0\"}; or pad the inputs to a few shapes",
            .versions = "OpenVINO 2026",
        },
    [CAUSE_MKL_BUFFERS] =
        {
            .functions = "mkl_blas_*",
            .holder = "MKL's buffer manager",
            .reason = "It keeps the scratch buffers of every thread that has called it.",
            .settings = "MKL_DISABLE_FAST_MM=1",
            .cure = "call it from fewer threads",
            .versions = "the MKL of PyTorch 2",
        },
    [CAUSE_TOKENIZER_CACHE] =
        {
            .functions = "*::merge_word *::tokenize_with_cache* *::tokenize",
            .modules = "tokenizers.*",
            .holder = "the tokenizer's cache",
            .reason = "It keeps the tokens of each new word, or of each text if none is split.",
            .cure = "call tokenizer.model._resize_cache(0) after loading "
                    "(tokenizer.backend_tokenizer.model in transformers)",
            .versions = "tokenizers 0.23",
        },
    [CAUSE_STRING_STORE] =
        {
            .functions = "__pyx_*spacy*Vocab_get* __pyx_*spacy*StringStore* "
                         "__pyx_*spacy*Tokenizer__tokenize*",
            .unless = "from_disk from_bytes *_from_disk *_from_bytes load_model*",
            .holder = "spaCy's vocabulary and string store",
            .reason = "They keep every word that they have met.",
            .cure = "handle each request inside \"with nlp.memory_zone():\"",
            .versions = "spaCy 3.8",
        },
    [CAUSE_AUTOGRAD] =
        {
            /* Under torch.inference_mode() no call passes through these. */
            .functions = "torch::autograd::VariableType::*",
            .holder = "the autograd graph",
            .reason = "a kept result holds its autograd graph, with every activation behind it",
            .cure = "serve under torch.inference_mode(), or keep only .detach() or .item() of it",
            .versions = "PyTorch 2",
        },
    [CAUSE_TORCH_VIEW] =
        {
            .functions = "at::_ops::* c10::alloc_cpu",
            .reason = "A slice keeps its whole base",
            .cure = "keep a .clone() instead",
            .versions = "PyTorch 2",
        },
    [CAUSE_NUMPY_VIEW] =
        {
            .modules = "_multiarray_umath.*",
            .reason = "A slice keeps its whole base",
            .cure = "keep a .copy() instead",
            .versions = "NumPy 2",
        },
    [CAUSE_REFERENCE_CYCLE] =
        {
            .functions = "delete_garbage gc_collect* _PyGC_Collect*",
            .unless = "Py_Finalize* _Py_Finalize",
            .cure = "break the reference cycle that holds them (a bound method or an exception "
                    "kept on its own object or frame), or use a weakref",
            .versions = "CPython 3.11",
        },
    [CAUSE_REFERENCE_COUNTS] =
        {
            .reason = "Reading a Python object changes its reference count, so each worker gets "
                      "its own copy of the page.",
            .cure = "keep such data in a NumPy or Arrow array, not in a list or dict",
            .versions = "CPython 3.11",
        },
    [CAUSE_THREAD_ARENAS] =
        {
            .reason = "Each thread has an arena, and cannot use what is free in another.",
            .settings = "MALLOC_ARENA_MAX=2",
            .cure = "call malloc_trim(0) after large requests",
            .versions = "glibc 2.36",
        },
    [CAUSE_LOADING] =
        {
            .functions = "_apply from_pretrained load_state_dict load_file _load",
            .cure = "the weights do not fit: load them in a smaller dtype, or spread them over "
                    "more GPUs",
            .versions = "PyTorch 2",
        },
};

bool cause_matches(const struct cause *cause, const struct sites *sites, const struct site *site)
{
    bool matches = false;
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;) {
        if (cause->unless != NULL && patterns_match(cause->unless, frame->name))
            return false;
        const struct module *module = frame_walk_location(&walk)->module;
        matches = matches ||
                  ((cause->modules == NULL ||
                    (module != NULL && patterns_match(cause->modules, path_name(module->path)))) &&
                   (cause->functions == NULL || patterns_match(cause->functions, frame->name)));
    }
    return matches;
}

const struct cause *cause_of_cache(const struct sites *sites, const struct site *site,
                                   enum domain_kind kind)
{
    for (const struct cause *cause = CAUSES; cause < CAUSES + CAUSE_CACHE_COUNT; cause++)
        if ((kind != DOMAIN_BUFFERS || !cause->spares_buffers) && cause_matches(cause, sites, site))
            return cause;
    return NULL;
}

bool setting_is_in_effect(const struct model *model, const char *setting, bool takes_zero)
{
    size_t length = strcspn(setting, "=") + 1;
    for (size_t index = 0; index < model->readings.all.count; index++) {
        const char *word = model->readings.all.items[index].settings;
        for (; word != NULL && *word != '\0'; word += strspn(word, " ")) {
            if (strncmp(word, setting, length) == 0) {
                char *end;
                double value = strtod(word + length, &end);
                if (end != word + length && value <= strtod(setting + length, NULL) &&
                    (value > 0 || takes_zero))
                    return true;
            }
            word += strcspn(word, " ");
        }
    }
    return false;
}

char *cause_advice(const struct cause *cause, const struct model *model)
{
    char missing[256];
    struct text text = TEXT_OVER(missing);
    for (const char *word = cause->settings; word != NULL && *word != '\0';
         word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (!setting_is_in_effect(model, word, cause->takes_zero))
            text_add(&text, " %.*s", length, word);
        word += length;
    }
    return text.length != 0
               ? must_format("set%s, %s %s", missing, cause->needs_both ? "and" : "or", cause->cure)
               : must_format("%s", cause->cure);
}
