/* The NUMA policy over a fake machine, where a page lies on the node that first touches it. */
#include "engine/homes.h"
#include "unit.h"

#define CHUNKS 8

static struct machine {
    struct homes homes;
    int node_of[CHUNKS]; /* -1 for fresh */
    size_t drops;
} machine;

static void drop(void *context, size_t offset, size_t size)
{
    assert_ptr_equal(context, &machine);
    assert_int_equal(size, HOMES_CHUNK);
    machine.node_of[offset / HOMES_CHUNK] = -1;
    machine.drops++;
}

static void boot(void)
{
    memset(&machine, 0, sizeof machine);
    memset(machine.node_of, -1, sizeof machine.node_of);
}

/* Lends and touches a buffer, and returns how many of its chunks are remote. */
static size_t use(size_t offset, size_t size, int node)
{
    homes_lend(&machine.homes, offset, size, (unsigned)node, drop, &machine);
    size_t remote = 0;
    for (size_t chunk = offset / HOMES_CHUNK; chunk * HOMES_CHUNK < offset + size; chunk++) {
        if (machine.node_of[chunk] < 0)
            machine.node_of[chunk] = node;
        remote += machine.node_of[chunk] != node;
    }
    return remote;
}

TEST(pages_follow_the_node_that_keeps_using_them)
{
    boot();
    assert_int_equal(use(0, 8 * MIB, 0), 0);
    for (int node = 1; node < 1024; node *= 4) {
        for (int visit = 1; visit < HOMES_PATIENCE; visit++)
            assert_int_equal(use(0, 8 * MIB, node), 4);
        for (int visit = 0; visit < 300; visit++)
            assert_int_equal(use(0, 8 * MIB, node), 0);
    }
    assert_int_equal(machine.drops, 5 * 4);
}

TEST(nodes_that_take_turns_cause_no_faults)
{
    boot();
    for (int turn = 0; turn < 1000; turn++)
        use(0, 8 * MIB, turn / (HOMES_PATIENCE - 1) % 3);
    assert_int_equal(machine.drops, 0);
}

TEST(a_chunk_that_a_neighbour_shares_is_never_dropped)
{
    boot();
    use(0, CHUNKS * HOMES_CHUNK, 0);
    for (int visit = 0; visit < 100; visit++)
        use(4 * KIB, 6 * MIB - 8 * KIB, 1);
    assert_memory_equal(machine.node_of, ((int[]){0, 1, 0, 0}), 4 * sizeof(int));
}

TEST(moved_pages_keep_their_node)
{
    boot();
    use(0, HOMES_CHUNK, 0);
    homes_move(&machine.homes, 4 * HOMES_CHUNK, 0, HOMES_CHUNK);
    machine.node_of[4] = 0;
    machine.node_of[0] = -1;
    for (int visit = 0; visit < HOMES_PATIENCE; visit++)
        assert_int_equal(use(0, HOMES_CHUNK, 1) + use(4 * HOMES_CHUNK, HOMES_CHUNK, 1),
                         visit < HOMES_PATIENCE - 1);
    assert_int_equal(machine.drops, 1);
}
