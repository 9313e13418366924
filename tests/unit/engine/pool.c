/* The pool against a plain model: a stack of addresses per type, and the figures. */
#include "support/handles.h"
#include "support/rig.h"

#define TYPES 5
#define MOST_LENT 24
#define MOST_IDLE 64

struct item {
    char *data; /* NULL while only the pool knows it */
    size_t type;
    bool reserved;
};

struct model {
    bool shares;
    bool fixed;
    tarn_pool *pool;
    tarn_type *types[TYPES];
    size_t lent_count;
    struct item lent[MOST_LENT];
    size_t depths[TYPES];
    struct item stacks[TYPES][MOST_IDLE];
    uint64_t figures[TARN_POOL_LENT + 1];
};

static void free_idle(struct model *model, bool with_reserves)
{
    for (size_t type = 0; type < TYPES; type++) {
        size_t kept = 0;
        for (size_t index = 0; index < model->depths[type]; index++) {
            if (model->stacks[type][index].reserved && !with_reserves)
                model->stacks[type][kept++] = model->stacks[type][index];
        }
        model->figures[TARN_POOL_FREES] += model->depths[type] - kept;
        model->depths[type] = kept;
    }
}

/* The workspace takes the surplus back when asked to place a buffer, even if it then fails. */
static void note_placing(struct model *model, tarn_status status)
{
    assert_true(status == TARN_OK || (status == TARN_ERROR_NO_MEMORY && fault_struck()));
    bool frees = tarn_pool_read(model->pool, TARN_POOL_FREES) != model->figures[TARN_POOL_FREES];
    if (model->shares && (status == TARN_OK || frees))
        free_idle(model, false);
}

static void reserve(struct model *model, size_t type, size_t count)
{
    if (model->depths[type] + count + MOST_LENT > MOST_IDLE)
        return;
    tarn_status status = tarn_pool_reserve(model->pool, model->types[type], count);
    note_placing(model, status);
    for (; status == TARN_OK && count != 0; count--) {
        model->stacks[type][model->depths[type]++] = (struct item){NULL, type, true};
        model->figures[TARN_POOL_ALLOCS]++;
    }
}

static void lend(struct model *model, size_t type)
{
    void *data;
    tarn_status status = tarn_pool_get(model->pool, model->types[type], &data);
    model->figures[TARN_POOL_GETS]++;
    struct item item = {NULL, type, false};
    if (model->depths[type] != 0) {
        assert_ok(status);
        item = model->stacks[type][--model->depths[type]];
        assert_true(item.data == NULL || item.data == data);
    } else if (model->fixed) {
        assert_int_equal(status, TARN_ERROR_EXHAUSTED);
    } else {
        note_placing(model, status);
        model->figures[TARN_POOL_ALLOCS] += status == TARN_OK;
        model->figures[TARN_POOL_INLINE] += status == TARN_OK;
    }
    if (status != TARN_OK)
        return;

    item.data = data;
    assert_aligned(data, 64);
    assert_true(tarn_type_equal(tarn_pool_type_of(model->pool, data), model->types[type]));
    for (const struct item *other = model->lent; other < model->lent + model->lent_count; other++)
        assert_true(item.data + tarn_type_size(model->types[type]) <= other->data ||
                    other->data + tarn_type_size(model->types[other->type]) <= item.data);
    model->lent[model->lent_count++] = item;
}

static void reclaim(struct model *model, size_t index)
{
    struct item item = model->lent[index];
    model->lent[index] = model->lent[--model->lent_count];
    assert_ok(tarn_pool_reclaim(model->pool, item.data));
    assert_int_equal(tarn_pool_reclaim(model->pool, item.data), TARN_ERROR_NOT_LENT);
    model->figures[TARN_POOL_RECLAIMS]++;
    model->stacks[item.type][model->depths[item.type]++] = item;
}

static void random_step(struct model *model, uint64_t *seed)
{
    size_t choice = random_below(seed, 50);
    size_t type = random_below(seed, TYPES);
    size_t victim = random_below(seed, MOST_LENT);
    if (choice == 0) {
        tarn_pool_clear(model->pool);
        free_idle(model, true);
        for (size_t index = 0; index < model->lent_count; index++)
            model->lent[index].reserved = false;
    } else if (choice < 4) {
        reserve(model, type, choice);
    } else if (victim < model->lent_count) {
        reclaim(model, victim);
    } else {
        lend(model, type);
    }

    model->figures[TARN_POOL_LENT] = model->lent_count;
    model->figures[TARN_POOL_IDLE] = 0;
    for (type = 0; type < TYPES; type++)
        model->figures[TARN_POOL_IDLE] += model->depths[type];
    for (tarn_pool_figure figure = TARN_POOL_IDLE; figure <= TARN_POOL_LENT; figure++)
        assert_int_equal(tarn_pool_read(model->pool, figure), model->figures[figure]);
}

TEST(the_pool_agrees_with_a_plain_model)
{
    for (uint64_t run = 0; run < 24; run++) {
        uint64_t seed = run << 32;
        fault_after(FAULT_NEVER);
        struct model model = {
            .shares = run % 2 == 0,
            .fixed = run % 3 == 0,
            .types = {TYPE(F32, 6), TYPE(I32, 6), TYPE(F32, 2, 3), TYPE(U8, 1), TYPE(F16, 50, 99)},
        };
        tarn_workspace *workspace = model.shares ? REUSING() : NULL;
        model.pool = pool_on(workspace, model.fixed);
        for (int step = 0; step < 1000; step++) {
            fault_after(random_below(&seed, 4) == 0 ? (long)random_below(&seed, 6) : FAULT_NEVER);
            random_step(&model, &seed);
        }
        while (model.lent_count != 0)
            reclaim(&model, 0);
        assert_ok(tarn_pool_destroy(model.pool));
        assert_figure(workspace, OFFSET, 0);
        assert_figure(workspace, SPILLED, 0);
        assert_ok(tarn_workspace_destroy(workspace));
        for (size_t type = 0; type < TYPES; type++)
            tarn_type_destroy(model.types[type]);
    }
}

TEST(a_workspace_that_stays_warm_lends_only_pages_that_it_holds)
{
    struct rig *rig = rig_create(4 * KIB, 2 * MIB, OPTION_DEFAULTS, NULL);
    struct tarn_type type = {0};
    struct grant grant;
    rig_free(rig, rig_malloc(rig, 8 * MIB));
    rig_release(rig, RELEASE_TRIM, 0);
    rig_free(rig, rig_malloc(rig, 4 * MIB));

    rig->router.workspace.stays_warm = true;
    for (size_t size = 6 * MIB; size <= 10 * MIB; size += 4 * MIB) {
        type_init_bytes(&type, size, 0);
        assert_false(router_get(&rig->router, &type, false, NULL, &grant));
    }
    assert_non_null(rig_malloc(rig, 3 * MIB));
    assert_counter(rig, FOOTPRINT_BYTES, 4 * MIB);
    rig_destroy(rig);
}
