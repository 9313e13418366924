/* Knows the functions that only pass on a request for memory, and so make poor names for a site. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "passes/symbols/parts.h"
#include "util/files.h"
#include "util/words.h"

/* Shell patterns over short names, between spaces. They name known functions. */
static const char *const FUNCTIONS[] = {
    /* C, and its customary wrappers */
    "malloc calloc realloc reallocarray free posix_memalign aligned_alloc memalign valloc pvalloc",
    "x[mcz]alloc xrealloc xreallocarray xn[mc]alloc xnrealloc x2realloc x2nrealloc xpalloc",
    "xi[mc]alloc xirealloc xmemdup xstrdup xfree g_malloc* g_realloc* g_try_malloc* g_free",
    "av_malloc* av_calloc av_realloc* av_free* _mm_malloc _mm_free",
    /* C++ and Rust */
    "operator?new* operator?delete* std::* __gnu_cxx::* Eigen::internal::*aligned_*",
    "Eigen::DenseStorage::* Eigen::PlainObjectBase::* Eigen::Matrix::*Matrix",
    "ska::* alloc::* core::ptr::drop_in_place* __rust_*alloc* __rdl_*",
    /* Python and NumPy */
    "PyMem_* _PyMem_* PyObject_[MC]alloc _PyObject_[MC]alloc PyObject_Realloc _PyObject_Realloc",
    "PyObject_Free _PyObject_Free _Py_Dealloc PyType_GenericAlloc _PyType_AllocNoTrack",
    "pymalloc_* _PyObject_New* _PyObject_GC_New* gc_alloc Py_DECREF Py_XDECREF",
    "PyDataMem_* default_[mc]alloc default_realloc default_free npy_alloc_cache* _npy_alloc_cache",
    "npy_free_cache* _npy_free_cache PyArray_New* PyArray_Empty* PyArray_Zeros* PyArray_FromAny*",
    "PyArray_CheckFromAny* PyArray_FromArray",
    /* PyTorch: storage, the constructors of empty tensors, and the dispatcher */
    "c10::* at::detail::* at::_ops::* at::empty* at::*::empty* at::*::new_empty* at::*resize_",
    "at::*::resize_bytes* at::*::resize_impl* at::*::resize_output* at::*::maybe_resize_storage*",
    "at::*wrapper_* at::*create_out at::*resize_out at::*::set_output* at::*::_resize_*",
    "at::TensorIterator* at::Tensor::* at::TensorBase::* at::meta::* at::redispatch::*",
    "torch::autograd::VariableType::* torch::ADInplaceOrView::* torch::empty*",
    "torch::autograd::AutogradMeta::* torch::autograd::DifferentiableViewMeta::*",
    "at::native::*IntrusivePtrTargetWrapper* at::OpaqueTensorImpl::* at::native::new_with_itensor*",
    /* oneDNN, MKL and other runtimes */
    "dnnl::impl::malloc dnnl::impl::free dnnl::impl::*memory_storage* dnnl_memory* dnnl::memory::*",
    "dnnl::handle* ideep::utils::allocator::* ideep::tensor::init ideep::tensor::*tensor",
    "ideep::tensor::reinit* ideep::engine::* mkl_serv_*alloc* mkl_serv_free mm_internal_*",
    "cv::fastMalloc cv::fastFree cv::*MatAllocator::* cv::Mat::create cv::Mat::*Mat",
    "cv::Mat::release cv::Mat::deallocate cv::_OutputArray::create",
    "onnxruntime::AllocatorDefault* onnxruntime::CPUAllocator::* onnxruntime::BFCArena::*",
    "ggml_aligned_malloc ggml_aligned_free ggml_backend_*alloc_buffer",
    "onnxruntime::CUDA*Allocator::* ggml_cuda_device_malloc ggml_cuda_host_malloc",
    "at::*HostAllocator*::* cudaMalloc* cudaHostAlloc at::*::resize_cuda_",
    "tsl::port::Aligned* tsl::*Allocator::*",
    NULL,
};

/* Libraries that only ever allocate on behalf of their caller. */
static const char *const WRAPPER_LIBRARIES[] = {
    "libc.so* libc-2.* libstdc++* libc++* libc10.so* libc10_cuda.so* libtarn-preload.so*", NULL};

/* Libraries in which a frame with a name says more than one without. */
static const char *const RUNTIMES[] = {"libtorch*", NULL};

static bool matches(const char *const *lines, const char *name)
{
    for (; *lines != NULL; lines++)
        if (patterns_match(*lines, name))
            return true;
    return false;
}

bool is_wrapper(const struct frame *frame, const struct module *module)
{
    if (module == NULL)
        return false;
    const char *library = path_name(module->path);
    if (matches(WRAPPER_LIBRARIES, library))
        return true;
    if (frame->function == NULL)
        return matches(RUNTIMES, library);
    /* Inlined parts of the standard library may be known by their bare names alone. */
    if (frame->inlined && frame->file != NULL && strstr(frame->file, "/include/c++/") != NULL)
        return true;
    return matches(FUNCTIONS, frame->name);
}

/* "alloc_floats", "newBuffer" and "my_malloc" say nothing of what the memory is for, where
 * "allocate_weights" does. */
static bool sounds_generic(const char *name)
{
    static const char VERBS[] = "*alloc *allocate";
    static const char MAKERS[] = "*alloc* new* make* create* *_new* *_make* *_create*";
    static const char NOUNS[] = "*buf *buffer *tensor *array *matrix *vector *block *bytes *floats "
                                "*doubles *ints *mem *memory *aligned *zeroed *raw *f32 *or_die";
    const char *scope = strrchr(name, ':');
    char lower[64];
    struct text text = TEXT_OVER(lower);
    for (name = scope != NULL ? scope + 1 : name; *name != '\0'; name++)
        text_add(&text, "%c", tolower((unsigned char)*name));
    return patterns_match(VERBS, lower) || patterns_match("*buf*_new *tensor_new", lower) ||
           (patterns_match(MAKERS, lower) && patterns_match(NOUNS, lower));
}

struct callers {
    const char *first;
    bool several;
};

/* Names are interned, so their addresses stand for them. */
static uint32_t candidate_number(const struct intern *candidates, const struct frame *frame)
{
    return intern_find(candidates, &frame->name, sizeof frame->name);
}

static void count_callers(const struct sites *sites, const struct site *site,
                          const struct intern *candidates, struct callers *callers)
{
    struct callers *callee = NULL;
    struct frame_walk walk = {sites, site, 0, 0};
    for (const struct frame *frame; (frame = frame_walk_next(&walk)) != NULL;) {
        if (callee != NULL) {
            callee->several |= callee->first != NULL && callee->first != frame->name;
            callee->first = frame->name;
        }
        uint32_t number = candidate_number(candidates, frame);
        callee = number != INTERN_ABSENT ? &callers[number] : NULL;
        if (callee == NULL && !frame->is_wrapper)
            return;
    }
}

void wrappers_infer(struct sites *sites)
{
    struct intern candidates = {0};
    ARRAY(struct frame *) frames = {0};
    for (size_t number = 0; number < sites->locations.count; number++) {
        const struct location *location = &sites->locations.items[number];
        for (size_t index = 0; index < location->frames.count; index++) {
            struct frame *frame = &location->frames.items[index];
            if (!frame->is_wrapper && !frame->is_python && sounds_generic(frame->name)) {
                intern_add(&candidates, &frame->name, sizeof frame->name);
                *ARRAY_PUSH(frames) = frame;
            }
        }
    }
    struct callers *callers = must_alloc(intern_count(&candidates), sizeof *callers);
    for (size_t index = 0; index < sites->all.count; index++)
        count_callers(sites, sites->all.items[index], &candidates, callers);
    for (size_t index = 0; index < frames.count; index++)
        frames.items[index]->is_wrapper =
            callers[candidate_number(&candidates, frames.items[index])].several;
    free(callers);
    free(frames.items);
    intern_clear(&candidates);
}
