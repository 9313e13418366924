#include "symbols/wrappers.h"

#include <fnmatch.h>
#include <string.h>

#include "util/files.h"

/* Shell patterns over short names, between spaces. They name known functions, and guess nothing
 * from a word such as "alloc", which a program's own functions may hold too. */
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
    "tsl::port::Aligned* tsl::*Allocator::*",
    NULL,
};

/* Libraries that only ever allocate on behalf of their caller. */
static const char *const SERVANTS[] = {
    "libc.so* libc-2.* libstdc++* libc++* libc10.so* libtarn-preload.so*", NULL};

/* Libraries in which a frame with a name says more than one without. */
static const char *const RUNTIMES[] = {"libtorch*", NULL};

static bool matches(const char *const *lines, const char *name)
{
    for (; *lines != NULL; lines++) {
        for (struct slice line = slice_of(*lines); line.length != 0;) {
            struct slice word = slice_split(&line, " ");
            char pattern[128];
            struct text text = TEXT_OVER(pattern);
            if (word.data[0] != name[0])
                continue;
            text_add(&text, "%.*s", (int)word.length, word.data);
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
    }
    return false;
}

bool is_wrapper(const struct frame *frame, const struct module *module)
{
    if (module == NULL)
        return false;
    const char *library = path_name(module->path);
    if (matches(SERVANTS, library))
        return true;
    if (frame->function == NULL)
        return matches(RUNTIMES, library);
    /* Inlined parts of the standard library may be known by their bare names alone. */
    if (frame->inlined && frame->file != NULL && strstr(frame->file, "/include/c++/") != NULL)
        return true;
    return matches(FUNCTIONS, frame->name);
}
