/* Uses libtarn in the way that its argument names, and prints the misses that the library counted:
 * inline allocations, growths and spills. */
#include <tarn.h>

#include "victim.h"

#define OK(call) CHECK((call) == TARN_OK)
#define CYCLES 8

static uint64_t inlines, growths, spills;
static size_t unit = KiB; /* nothing is routed at this size */

static tarn_pool *new_pool(const char *name, tarn_workspace *below, bool fixed)
{
    tarn_pool_options options = TARN_POOL_OPTIONS_INIT;
    options.name = name;
    options.workspace = below;
    options.fixed = fixed;
    tarn_pool *pool;
    OK(tarn_pool_create(&options, &pool));
    return pool;
}

#define NEW_WORKSPACE(...) \
    new_workspace((tarn_workspace_options){sizeof(tarn_workspace_options), __VA_ARGS__})

static tarn_workspace *new_workspace(tarn_workspace_options options)
{
    tarn_workspace *workspace;
    OK(tarn_workspace_create(&options, &workspace));
    return workspace;
}

static tarn_type *new_type(tarn_kind kind, int64_t rows)
{
    tarn_type *type;
    OK(tarn_type_create(kind, 2, (int64_t[]){rows, (int64_t)unit}, &type));
    return type;
}

static void end_pool(tarn_pool *pool)
{
    __atomic_add_fetch(&inlines, tarn_pool_read(pool, TARN_POOL_INLINE), __ATOMIC_RELAXED);
    OK(tarn_pool_destroy(pool));
}

static void end_workspace(tarn_workspace *workspace)
{
    growths += tarn_workspace_read(workspace, TARN_WORKSPACE_GROWTHS);
    spills += tarn_workspace_read(workspace, TARN_WORKSPACE_SPILLS);
    OK(tarn_workspace_destroy(workspace));
}

NOINLINE static void borrow(tarn_pool *pool, const tarn_type *type, size_t count)
{
    void *buffers[4];
    for (size_t index = 0; index < count; index++) {
        OK(tarn_pool_get(pool, type, &buffers[index]));
        memset(buffers[index], 1, tarn_type_size(type));
    }
    while (count-- != 0)
        OK(tarn_pool_reclaim(pool, buffers[count]));
}

NOINLINE static void run_layers(tarn_workspace *workspace, size_t size)
{
    OK(tarn_workspace_enter(workspace));
    for (int layer = 0; layer < 2; layer++) {
        void *data;
        OK(tarn_workspace_alloc(workspace, size, &data));
        memset(data, 1, size);
    }
    OK(tarn_workspace_leave(workspace));
}

static void serve_for(int cycles)
{
    tarn_type *scores = new_type(TARN_KIND_F32, 2);
    tarn_type *image = new_type(TARN_KIND_QU8, 3);
    OK(tarn_type_set_order(image, 2, (size_t[]){1, 0}));
    OK(tarn_type_set_alignment(image, 256));
    OK(tarn_type_set_quantization(image, 0.1F, -3));
    tarn_workspace *scratch = NEW_WORKSPACE(.name = "scratch");
    tarn_workspace *arena = NEW_WORKSPACE(.use = TARN_WORKSPACE_REUSING);
    tarn_pool *frames = new_pool("Frames #1", NULL, false);
    tarn_pool *sharing = new_pool(NULL, arena, false);
    OK(tarn_pool_reserve(frames, scores, 1));
    for (int cycle = 0; cycle < cycles; cycle++) {
        borrow(frames, scores, 3);
        borrow(frames, image, 2);
        borrow(sharing, scores, 2);
        run_layers(scratch, 5 * unit);
        void *data;
        OK(tarn_workspace_alloc(arena, 20 * unit, &data));
        OK(tarn_workspace_free(arena, data));
        CHECK(tarn_workspace_free(arena, data) == TARN_ERROR_NOT_LENT);
    }
    end_pool(sharing);
    end_pool(frames);
    end_workspace(arena);
    end_workspace(scratch);
    tarn_type_destroy(image);
    tarn_type_destroy(scores);
}

static void churn(void)
{
    tarn_type *type = new_type(TARN_KIND_U8, 1);
    for (int request = 0; request < 3000; request++) {
        tarn_pool *pool = new_pool("request", NULL, false);
        tarn_workspace *workspace = NEW_WORKSPACE(.name = NULL);
        borrow(pool, type, 2);
        run_layers(workspace, unit);
        end_workspace(workspace);
        end_pool(pool);
    }
    tarn_type_destroy(type);
}

static void *borrow_often(void *pool)
{
    tarn_type *type = new_type(TARN_KIND_U8, 100);
    for (int round = 0; round < 500; round++)
        borrow(pool, type, 1);
    tarn_type_destroy(type);
    return NULL;
}

/* Children use an inherited pool and one of their own, while threads are busy with a third. */
static void fork_workers(void)
{
    tarn_type *type = new_type(TARN_KIND_U8, 1);
    tarn_pool *inherited = new_pool("inherited", NULL, false);
    tarn_pool *busy = new_pool("busy", NULL, false);
    borrow(inherited, type, 1);
    pthread_t threads[2];
    for (size_t index = 0; index < COUNT(threads); index++)
        CHECK(pthread_create(&threads[index], NULL, borrow_often, busy) == 0);
    for (size_t worker = 2; worker <= 4; worker++) {
        pid_t child = fork();
        if (child == 0) {
            tarn_pool *own = new_pool("worker", NULL, false);
            borrow(own, type, 2);
            borrow(inherited, type, worker);
            end_pool(own);
            end_pool(inherited);
            _exit((int)inlines);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
        spills += (uint64_t)WEXITSTATUS(status);
    }
    for (size_t index = 0; index < COUNT(threads); index++)
        CHECK(pthread_join(threads[index], NULL) == 0);
    inlines = spills;
    spills = 0;
}

static void check_capacity(tarn_workspace *workspace, size_t capacity)
{
    CHECK(tarn_workspace_read(workspace, TARN_WORKSPACE_CAPACITY) == capacity);
    end_workspace(workspace);
}

/* All of this holds without a plan, and under one with big reserves for "x". */
static void keep_promises(void)
{
    static char memory[4096];
    void *data;
    tarn_type *type = new_type(TARN_KIND_U8, 1);
    tarn_pool *fixed = new_pool("x", NULL, true);
    CHECK(tarn_pool_get(fixed, type, &data) == TARN_ERROR_EXHAUSTED);
    end_pool(fixed);
    check_capacity(NEW_WORKSPACE(.name = "x", .capacity = 64, .overflow = TARN_OVERFLOW_REFUSE),
                   64);
    check_capacity(NEW_WORKSPACE(.name = "x", .capacity = 64, .reset = TARN_RESET_RING), 64);
    check_capacity(NEW_WORKSPACE(.name = "x", .capacity = 4096, .external = memory), 4096);

    tarn_workspace *tight =
        NEW_WORKSPACE(.name = "x", .use = TARN_WORKSPACE_REUSING, .limit = 8192);
    tarn_pool *sharing = new_pool("x", tight, false);
    OK(tarn_workspace_alloc(tight, 8192, &data));
    CHECK(tarn_workspace_read(tight, TARN_WORKSPACE_SPILLS) == 0);
    end_pool(sharing);
    check_capacity(tight, 8192);

    tarn_workspace *limited = NEW_WORKSPACE(.name = "x", .limit = 8192);
    OK(tarn_workspace_expand_by(limited, 8192));
    CHECK(tarn_workspace_expand_by(limited, 1) == TARN_ERROR_EXHAUSTED);
    check_capacity(limited, 8192);

    /* Without a plan the request spills, which leaves the block free to be replaced. */
    tarn_workspace *late = NEW_WORKSPACE(.name = "x");
    OK(tarn_workspace_alloc(late, 100, &data));
    OK(tarn_workspace_expand_to(late, 4 * MiB));
    OK(tarn_workspace_enter(late));
    check_capacity(late, 4 * MiB);
    tarn_type_destroy(type);
}

int run(const char *way);

int run(const char *way)
{
    unit = is(way, "big") ? 100 * KiB : unit;
    if (is(way, "churn"))
        churn();
    else if (is(way, "fork"))
        fork_workers();
    else if (is(way, "promises"))
        keep_promises();
    else
        serve_for(is(way, "long") ? 5000 : CYCLES);
    dprintf(STDOUT_FILENO, "%lu %lu %lu\n", inlines, growths, spills);
    return 0;
}

int main(int count, char **arguments)
{
    return run(count > 1 ? arguments[1] : "serve");
}
