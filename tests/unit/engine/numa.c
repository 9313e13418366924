/* The NUMA policy over a fake machine, where a page lies on the node that first touches it. */
#include "engine/numa.h"
#include "unit.h"

#define CHUNKS 8

static struct machine {
    struct numa numa;
    int node_of[CHUNKS]; /* -1 for fresh */
    size_t drops;
} machine;

static void boot(void)
{
    memset(&machine, 0, sizeof machine);
    memset(machine.node_of, -1, sizeof machine.node_of);
}

/* Lends and touches a buffer, and returns how many of its chunks are remote. */
static size_t use(size_t offset, size_t size, int node)
{
    for (size_t at = offset; at < offset + size; at += NUMA_CHUNK) {
        if (numa_lend(&machine.numa, at, (unsigned)node)) {
            machine.node_of[at / NUMA_CHUNK] = -1;
            machine.drops++;
        }
    }
    size_t remote = 0;
    for (size_t chunk = offset / NUMA_CHUNK; chunk * NUMA_CHUNK < offset + size; chunk++) {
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
        for (int visit = 1; visit < NUMA_PATIENCE; visit++)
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
        use(0, 8 * MIB, turn / (NUMA_PATIENCE - 1) % 3);
    assert_int_equal(machine.drops, 0);
}

TEST(moved_pages_keep_their_node)
{
    boot();
    use(0, NUMA_CHUNK, 0);
    numa_move(&machine.numa, 4 * NUMA_CHUNK, 0, NUMA_CHUNK);
    machine.node_of[4] = 0;
    machine.node_of[0] = -1;
    for (int visit = 0; visit < NUMA_PATIENCE; visit++)
        assert_int_equal(use(0, NUMA_CHUNK, 1) + use(4 * NUMA_CHUNK, NUMA_CHUNK, 1),
                         visit < NUMA_PATIENCE - 1);
    assert_int_equal(machine.drops, 1);
}
