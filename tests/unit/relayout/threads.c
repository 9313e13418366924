/* A prepared relayout, run many times and by many threads. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "prepare.h"

#define HEIGHT 701
#define WIDTH 601
#define COUNT ((size_t)HEIGHT * WIDTH)
#define CALLERS 3

static const struct layout COLUMNS = {2, {WIDTH, HEIGHT}, {1, WIDTH}};
static const struct layout DENSE = {2, {WIDTH, HEIGHT}, {HEIGHT, 1}};

static int32_t source[COUNT];
static int32_t targets[CALLERS][COUNT];

static tarn_relayout *prepare_transpose(size_t threads)
{
    for (size_t at = 0; at < COUNT; at++)
        source[at] = (int32_t)at + 1;
    memset(targets, 0, sizeof targets);
    return prepare(DENSE, COLUMNS, threads);
}

static bool is_transposed(const int32_t *target)
{
    for (size_t at = 0; at < COUNT; at++) {
        if (target[at] != source[at % HEIGHT * WIDTH + at / HEIGHT])
            return false;
    }
    return true;
}

struct caller {
    pthread_t thread;
    tarn_relayout *relayout;
    size_t number;
    tarn_status status;
};

static void call_from_threads(tarn_relayout *relayout, void *(*body)(void *))
{
    struct caller callers[CALLERS];
    for (size_t at = 0; at < CALLERS; at++) {
        callers[at] = (struct caller){.relayout = relayout, .number = at};
        assert_int_equal(pthread_create(&callers[at].thread, NULL, body, &callers[at]), 0);
    }
    for (size_t at = 0; at < CALLERS; at++) {
        assert_int_equal(pthread_join(callers[at].thread, NULL), 0);
        assert_ok(callers[at].status);
    }
}

TEST(relayout_starts_only_the_threads_that_its_size_warrants)
{
    struct layout small = {1, {1000}, {1}};
    tarn_relayout *relayouts[] = {prepare(small, small, 8), prepare(DENSE, COLUMNS, 0),
                                  prepare(DENSE, COLUMNS, 2), prepare(DENSE, COLUMNS, SIZE_MAX)};
    const size_t threads[] = {1, 1, 2, 3};
    for (size_t at = 0; at < COUNT_OF(threads); at++) {
        assert_int_equal(tarn_relayout_read(relayouts[at], TARN_RELAYOUT_THREADS), threads[at]);
        tarn_relayout_destroy(relayouts[at]);
    }
}

TEST(relayout_runs_again_and_again_without_allocating)
{
    tarn_relayout *relayout = prepare_transpose(3);
    tarn_type *to_type = layout_type(&DENSE, TARN_KIND_I32);
    tarn_type *from_type = layout_type(&COLUMNS, TARN_KIND_I32);
    fault_after(0);
    assert_ok(tarn_relayout_copy(to_type, targets[0], from_type, source));
    for (size_t at = 1; at < CALLERS; at++)
        assert_ok(tarn_relayout_run(relayout, targets[at], source));
    assert_false(fault_struck());
    for (size_t at = 0; at < CALLERS; at++)
        assert_true(is_transposed(targets[at]));
    tarn_type_destroy(to_type);
    tarn_type_destroy(from_type);
    tarn_relayout_destroy(relayout);
}

static void *run_whole(void *argument)
{
    struct caller *caller = argument;
    for (int round = 0; round < 4 && caller->status == TARN_OK; round++)
        caller->status = tarn_relayout_run(caller->relayout, targets[caller->number], source);
    return NULL;
}

TEST(relayout_serves_several_callers_at_once)
{
    tarn_relayout *relayout = prepare_transpose(2);
    call_from_threads(relayout, run_whole);
    for (size_t at = 0; at < CALLERS; at++)
        assert_true(is_transposed(targets[at]));
    tarn_relayout_destroy(relayout);
}

static void *run_share(void *argument)
{
    struct caller *caller = argument;
    caller->status =
        tarn_relayout_run_part(caller->relayout, targets[0], source, caller->number, CALLERS);
    return NULL;
}

TEST(relayout_is_shared_between_the_callers_own_threads)
{
    tarn_relayout *relayout = prepare_transpose(0);
    call_from_threads(relayout, run_share);
    assert_true(is_transposed(targets[0]));
    tarn_relayout_destroy(relayout);
}

TEST(relayout_parts_are_even_and_write_separate_bytes)
{
    tarn_relayout *relayout = prepare_transpose(0);
    size_t total = 0;
    for (size_t part = 0; part < 4; part++) {
        memset(targets[0], 0, sizeof targets[0]);
        assert_ok(tarn_relayout_run_part(relayout, targets[0], source, part, 4));
        size_t written = 0;
        for (size_t at = 0; at < COUNT; at++)
            written += targets[0][at] != 0;
        assert_in_range(written, COUNT / 4 - HEIGHT, COUNT / 4 + HEIGHT);
        total += written;
    }
    assert_int_equal(total, COUNT);
    tarn_relayout_destroy(relayout);
}

TEST(relayout_works_alone_after_a_fork)
{
    tarn_relayout *relayout = prepare_transpose(2);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        tarn_status status = tarn_relayout_run(relayout, targets[0], source);
        tarn_relayout_destroy(relayout);
        _exit(status != TARN_OK || !is_transposed(targets[0]));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    tarn_relayout_destroy(relayout);
}
