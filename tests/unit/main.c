/* Runs the registered tests, or those whose names match the argument (with * and ?). Also the
 * engines' metadata allocator, which here counts, checks sizes and fails on demand. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/meta.h"
#include "os/metadata.h"
#include "unit.h"

#define MAX_TESTS 1024

static struct CMUnitTest tests[MAX_TESTS];
static void (*bodies[MAX_TESTS])(void);
static size_t test_count;

static atomic_size_t meta_bytes;
static long calls_before_fault = FAULT_NEVER; /* tests with threads leave it so */
static bool struck;
static struct metadata *own_memory;

void fault_after(long calls)
{
    calls_before_fault = calls;
    struck = false;
}

bool fault_strikes(void)
{
    if (calls_before_fault == FAULT_NEVER || calls_before_fault-- != 0)
        return false;
    struck = true;
    return true;
}

bool fault_struck(void)
{
    return struck;
}

void meta_use(struct metadata *memory)
{
    own_memory = memory;
}

void *meta_alloc(size_t size)
{
    if (own_memory != NULL)
        return metadata_alloc(own_memory, size);
    void *data = fault_strikes() ? NULL : calloc(1, size);
    if (data != NULL)
        atomic_fetch_add_explicit(&meta_bytes, size, memory_order_relaxed);
    return data;
}

/* A wrong size shows as a leak. Relaxed order keeps the count from hiding races. */
void meta_free(void *data, size_t size)
{
    if (own_memory != NULL) {
        metadata_free(own_memory, data, size);
        return;
    }
    if (data != NULL)
        atomic_fetch_sub_explicit(&meta_bytes, size, memory_order_relaxed);
    free(data);
}

size_t meta_in_use(void)
{
    return meta_bytes;
}

static void run_body(void **state)
{
    void (**body)(void) = *state;
    meta_bytes = 0;
    own_memory = NULL;
    fault_after(FAULT_NEVER);
    (*body)();
    assert_int_equal(meta_in_use(), 0);
}

void unit_register(const char *name, void (*body)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    bodies[test_count] = body;
    tests[test_count] = (struct CMUnitTest){
        .name = name, .test_func = run_body, .initial_state = &bodies[test_count]};
    test_count++;
}

int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL) != 0;
}
