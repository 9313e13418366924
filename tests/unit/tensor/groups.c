#include <pthread.h>
#include <sched.h>

#include "tensor/tensors.h"

#define MOST 24

struct run {
    tarn_group *group;
    tarn_tensor *members[MOST];
};

/* A small letter begins the lifetime of that member, and a capital ends it. */
static struct run declare(tarn_group_plan plan, tarn_group *shares, const char *steps,
                          const int64_t *sizes, const size_t *alignments)
{
    struct run run = {0};
    assert_ok(tarn_group_create(plan, shares, &run.group));
    for (; *steps != '\0'; steps++) {
        if (*steps >= 'a') {
            int at = *steps - 'a';
            run.members[at] =
                tensor_of(aligned_to(TYPE(U8, sizes[at]), alignments ? alignments[at] : 64), NULL);
            assert_ok(tarn_group_begin(run.group, run.members[at]));
        } else {
            assert_ok(tarn_group_end(run.group, run.members[*steps - 'A']));
        }
    }
    return run;
}

static void finish(struct run *run)
{
    for (size_t index = 0; index < MOST; index++)
        tarn_tensor_destroy(run->members[index]);
    tarn_group_destroy(run->group);
}

static char *data_of(const struct run *run, char name)
{
    return tarn_tensor_data(run->members[name - 'a']);
}

static struct run chain(tarn_group_plan plan)
{
    struct run run = declare(plan, NULL, "abAcBdCD", DIMS(1000, 2000, 500, 3000), NULL);
    assert_null(data_of(&run, 'a'));
    assert_ok(tarn_group_acquire(run.group));
    return run;
}

TEST(a_blob_plan_has_a_buffer_per_slot_the_largest_first)
{
    struct run run = chain(TARN_GROUP_BLOBS);
    assert_int_equal(tarn_group_size(run.group, 0), 3000);
    assert_int_equal(tarn_group_size(run.group, 1), 1000);
    assert_int_equal(tarn_group_size(run.group, 2), 0);
    assert_ptr_equal(data_of(&run, 'b'), data_of(&run, 'd'));
    assert_ptr_equal(data_of(&run, 'a'), data_of(&run, 'c'));
    assert_ptr_not_equal(data_of(&run, 'a'), data_of(&run, 'b'));
    memset(data_of(&run, 'd'), 1, 3000);
    finish(&run);
}

TEST(an_offset_plan_has_one_buffer_with_the_slot_freed_last_first)
{
    struct run run = chain(TARN_GROUP_OFFSETS);
    assert_int_equal(tarn_group_size(run.group, 0), 4008);
    assert_int_equal(tarn_group_size(run.group, 1), 0);
    char *base = data_of(&run, 'b');
    assert_ptr_equal(data_of(&run, 'd'), base);
    assert_ptr_equal(data_of(&run, 'a'), base + 3008);
    assert_ptr_equal(data_of(&run, 'c'), base + 3008);
    finish(&run);
}

TEST(a_packed_plan_is_tighter_than_slots)
{
    struct run run = chain(TARN_GROUP_PACKED);
    assert_in_range(tarn_group_size(run.group, 0), 3500, 3512);
    assert_int_equal(tarn_group_size(run.group, 1), 0);
    finish(&run);
}

/* Each member is filled as its lifetime begins, and must be intact as it ends. */
static size_t play(tarn_group_plan plan, const char *steps, const int64_t *sizes,
                   const size_t *alignments)
{
    struct run run = declare(plan, NULL, steps, sizes, alignments);
    assert_ok(tarn_group_acquire(run.group));
    for (; *steps != '\0'; steps++) {
        char name = (char)(*steps | ('a' - 'A'));
        char *data = data_of(&run, name);
        size_t size = (size_t)sizes[name - 'a'];
        assert_aligned(data, alignments[name - 'a']);
        if (*steps == name)
            memset(data, name, size);
        else
            assert_true(data[0] == name && memcmp(data, data + 1, size - 1) == 0);
    }
    size_t size = tarn_group_size(run.group, 0);
    finish(&run);
    return size;
}

TEST(no_plan_lets_live_members_overlap_at_any_alignment)
{
    static const size_t choices[] = {1, 16, 64, 256, 3, 339};
    for (uint64_t round = 0, seed = 0; round < 40; round++) {
        char steps[2 * MOST + 1] = {0};
        int64_t sizes[MOST];
        size_t alignments[MOST];
        int seen[MOST] = {0};
        for (size_t at = 0; at < MOST; at++) {
            sizes[at] = 1 + (int64_t)random_below(&seed, 3000);
            alignments[at] = choices[random_below(&seed, round % 2 == 0 ? 4 : 6)];
        }
        for (size_t length = 0; length < 2 * MOST;) {
            size_t at = random_below(&seed, MOST);
            if (seen[at] < 2)
                steps[length++] = (char)((seen[at]++ == 0 ? 'a' : 'A') + at);
        }
        play(TARN_GROUP_BLOBS, steps, sizes, alignments);
        assert_true(play(TARN_GROUP_PACKED, steps, sizes, alignments) <=
                    play(TARN_GROUP_OFFSETS, steps, sizes, alignments));
    }
}

TEST(groups_that_share_need_the_maximum_and_take_turns)
{
    static const size_t first_sizes[] = {3000, 3108};
    for (tarn_group_plan plan = TARN_GROUP_BLOBS; plan <= TARN_GROUP_OFFSETS; plan++) {
        struct run one = declare(plan, NULL, "abAB", DIMS(100, 3000), NULL);
        assert_ok(tarn_group_acquire(one.group));
        assert_int_equal(tarn_group_size(one.group, 0), first_sizes[plan]);
        struct run two = declare(plan, one.group, "abAB", DIMS(2000, 2000), NULL);
        assert_status(tarn_group_acquire(two.group), BUSY);
        assert_null(data_of(&two, 'a'));
        tarn_group_release(two.group);
        assert_status(tarn_group_acquire(one.group), BUSY);
        memset(data_of(&one, 'b'), 1, 3000);
        tarn_group_release(one.group);

        assert_ok(tarn_group_acquire(two.group));
        assert_int_equal(tarn_group_size(one.group, 0), plan == TARN_GROUP_BLOBS ? 3000 : 4048);
        assert_int_equal(tarn_group_size(one.group, 1), plan == TARN_GROUP_BLOBS ? 2000 : 0);
        finish(&one);
        memset(data_of(&two, 'a'), 1, 2000);
        memset(data_of(&two, 'b'), 1, 2000);
        finish(&two);
    }
}

static void *take_turns(void *argument)
{
    struct run *run = argument;
    for (int turn = 0; turn < 200; turn++) {
        while (tarn_group_acquire(run->group) == TARN_ERROR_BUSY)
            sched_yield();
        ++*(int *)(void *)data_of(run, 'a');
        tarn_group_release(run->group);
    }
    return NULL;
}

TEST(groups_that_share_exclude_each_other_across_threads)
{
    struct run one = declare(TARN_GROUP_BLOBS, NULL, "aA", DIMS(4), NULL);
    struct run two = declare(TARN_GROUP_PACKED, one.group, "aA", DIMS(4), NULL);
    assert_ok(tarn_group_acquire(one.group));
    int *turns = memset(data_of(&one, 'a'), 0, 4);
    tarn_group_release(one.group);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_turns, &two), 0);
    take_turns(&one);
    pthread_join(thread, NULL);
    assert_int_equal(*turns, 400);
    finish(&one);
    finish(&two);
}

TEST(a_member_of_a_group_takes_no_storage_of_its_own)
{
    char memory[100];
    struct run run = declare(TARN_GROUP_BLOBS, NULL, "a", DIMS(100), (size_t[]){1});
    assert_status(tarn_tensor_import(run.members[0], memory, 100), BUSY);
    assert_status(tarn_tensor_allocate(run.members[0]), BUSY);
    assert_status(tarn_tensor_set(run.members[0], memset(memory, 0, 100), 100), NO_STORAGE);
    assert_true(tarn_tensor_resizable(run.members[0]));
    finish(&run);
}

TEST(a_tensor_with_storage_or_a_group_cannot_join)
{
    struct run one = declare(TARN_GROUP_BLOBS, NULL, "a", DIMS(100), NULL);
    struct run two = declare(TARN_GROUP_BLOBS, NULL, "", NULL, NULL);
    tarn_tensor *tensor = allocated(TENSOR(U8, 1));
    assert_status(tarn_group_begin(two.group, tensor), BUSY);
    assert_status(tarn_group_begin(two.group, one.members[0]), BUSY);
    assert_status(tarn_group_end(two.group, one.members[0]), INVALID);
    assert_status(tarn_group_end(two.group, tensor), INVALID);
    assert_ok(tarn_group_acquire(two.group));
    assert_ok(tarn_tensor_release(tensor));
    assert_status(tarn_group_begin(two.group, tensor), BUSY);
    DESTROY(tensor);
    finish(&one);
    finish(&two);
}

TEST(a_member_s_size_is_read_at_the_end_of_its_lifetime)
{
    struct run run = declare(TARN_GROUP_OFFSETS, NULL, "a", DIMS(100), NULL);
    tarn_tensor *member = run.members[0];
    assert_status(tarn_group_acquire(run.group), BUSY);
    assert_ok(tarn_tensor_resize(member, SHAPE(INT64_MAX)));
    assert_status(tarn_group_end(run.group, member), OVERFLOW);
    assert_ok(tarn_tensor_resize(member, SHAPE(200)));
    assert_ok(tarn_tensor_pad(member, NULL, NULL));
    assert_ok(tarn_group_end(run.group, member));
    assert_status(tarn_group_end(run.group, member), INVALID);
    assert_status(tarn_tensor_resize(member, SHAPE(300)), BUSY);
    assert_status(tarn_tensor_release(member), BUSY);
    assert_ok(tarn_group_prepare(run.group));
    assert_int_equal(tarn_group_size(run.group, 0), 240);
    finish(&run);
}

TEST(members_and_their_views_have_data_only_while_the_group_is_acquired)
{
    struct run run = declare(TARN_GROUP_PACKED, NULL, "abAB", DIMS(100, 0), NULL);
    tarn_tensor *view = NULL;
    assert_ok(tarn_tensor_view(run.members[0], 1, DIMS(10), DIMS(5), &view));
    for (int cycle = 0; cycle < 3; cycle++) {
        assert_null(mapped_once(run.members[0]));
        assert_null(tarn_tensor_data(view));
        assert_ok(tarn_group_acquire(run.group));
        assert_ptr_equal(tarn_tensor_data(view), data_of(&run, 'a') + 10);
        tarn_group_release(run.group);
        fault_after(0); /* later cycles allocate nothing */
    }
    finish(&run);
    assert_null(tarn_tensor_data(view));
    DESTROY(view);
}

TEST(a_group_and_its_members_are_destroyed_in_any_order)
{
    struct run run = declare(TARN_GROUP_BLOBS, NULL, "abcA", DIMS(10, 20, 30), NULL);
    tarn_tensor_destroy(run.members[1]);
    assert_ok(tarn_group_end(run.group, run.members[2]));
    assert_ok(tarn_group_acquire(run.group));
    assert_int_equal(tarn_group_size(run.group, 2), 0);
    tarn_group_destroy(run.group);
    assert_true(tarn_tensor_resizable(run.members[0]));
    DESTROY(allocated(run.members[0]), run.members[2]);
}
