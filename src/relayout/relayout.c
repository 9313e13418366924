/* The public relayout: checks arguments, and joins a nest to its threads. */
#include "base/arith.h"
#include "base/meta.h"
#include "base/sized.h"
#include "relayout/nest.h"
#include "relayout/thread_pool.h"

/* A smaller share is copied in about the time that a thread takes to wake. */
#define BYTES_PER_THREAD (512 * KIB)
#define MAX_THREADS 256

struct tarn_relayout {
    struct nest nest;
    size_t threads;
    struct thread_pool *pool; /* NULL for one thread */
};

struct job {
    const struct nest *nest;
    void *to;
    const void *from;
};

tarn_status tarn_relayout_copy(const tarn_type *to_type, void *to, const tarn_type *from_type,
                               const void *from)
{
    struct nest nest;
    tarn_status status = nest_init(&nest, to_type, from_type, kernels_find(TARN_RELAYOUT_BEST));
    if (status != TARN_OK)
        return status;
    if (!nest_accepts(&nest, to, from))
        return TARN_ERROR_INVALID;
    nest_run(&nest, to, from, 0, 1);
    return TARN_OK;
}

tarn_status tarn_relayout_create(const tarn_type *to_type, const tarn_type *from_type,
                                 const tarn_relayout_options *options, tarn_relayout **relayout)
{
    tarn_relayout_options chosen = TARN_RELAYOUT_OPTIONS_INIT;
    if (relayout == NULL ||
        !copy_sized(&chosen, sizeof chosen, options, SIZE_THROUGH(tarn_relayout_options, kernels)))
        return TARN_ERROR_INVALID;
    struct nest nest = {0};
    tarn_status status = nest_init(&nest, to_type, from_type, kernels_find(chosen.kernels));
    if (status != TARN_OK)
        return status;

    tarn_relayout *made = meta_alloc(sizeof *made);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->nest = nest;
    size_t useful = min_size(nest.bytes / BYTES_PER_THREAD, MAX_THREADS);
    made->threads = max_size(min_size(chosen.threads, useful), 1);
    if (made->threads > 1) {
        made->pool = thread_pool_create(made->threads - 1);
        if (made->pool == NULL) {
            tarn_relayout_destroy(made);
            return TARN_ERROR_NO_MEMORY;
        }
    }
    *relayout = made;
    return TARN_OK;
}

void tarn_relayout_destroy(tarn_relayout *relayout)
{
    if (relayout != NULL)
        thread_pool_destroy(relayout->pool);
    meta_free(relayout, sizeof *relayout);
}

static void run_job(void *context, size_t part, size_t parts)
{
    const struct job *job = context;
    nest_run(job->nest, job->to, job->from, part, parts);
}

tarn_status tarn_relayout_run(tarn_relayout *relayout, void *to, const void *from)
{
    if (relayout == NULL || !nest_accepts(&relayout->nest, to, from))
        return TARN_ERROR_INVALID;
    thread_pool_run(relayout->pool, run_job, &(struct job){&relayout->nest, to, from});
    return TARN_OK;
}

tarn_status tarn_relayout_run_part(const tarn_relayout *relayout, void *to, const void *from,
                                   size_t part, size_t parts)
{
    if (relayout == NULL || part >= parts || !nest_accepts(&relayout->nest, to, from))
        return TARN_ERROR_INVALID;
    nest_run(&relayout->nest, to, from, part, parts);
    return TARN_OK;
}

uint64_t tarn_relayout_read(const tarn_relayout *relayout, tarn_relayout_figure figure)
{
    if (relayout == NULL)
        return 0;
    const struct nest *nest = &relayout->nest;
    const struct axes *axes = &nest->axes;
    bool transposes = nest->method == TARN_RELAYOUT_TRANSPOSE;
    switch (figure) {
    case TARN_RELAYOUT_METHOD:
        return nest->method;
    case TARN_RELAYOUT_KERNELS:
        return nest->kernels->name;
    case TARN_RELAYOUT_BYTES:
        return nest->bytes;
    case TARN_RELAYOUT_THREADS:
        return relayout->threads;
    case TARN_RELAYOUT_CELL:
        return nest->paired ? axes->cell : nest->element;
    case TARN_RELAYOUT_BATCH:
        return transposes && axes->rank == 3 ? axes->axis[2].extent : transposes;
    case TARN_RELAYOUT_HEIGHT:
        return transposes ? axes->axis[0].extent : 0;
    case TARN_RELAYOUT_WIDTH:
        return transposes ? axes->axis[1].extent : 0;
    }
    return 0;
}
