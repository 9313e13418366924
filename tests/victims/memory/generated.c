/* A program made up from a seed: sizes, densities, lifetimes, calls, threads and a fork. It checks
 * the contents of every buffer, and prints its peak in KiB.
 *
 * Usage: FAMILY SEED SCALE. In the family `dense`, every buffer is filled. In `fresh`, any may be
 * sparse, but none is freed before the end. In `mixed`, both happen. */
#include "victim.h"

#define MOST_BUFFERS 4096

struct buffer {
    char *data;
    size_t size, stride, used; /* `used` bytes are written at the start of each stride */
    int mark;
    size_t last_step;
};

static const char *family;
static size_t scale;

static size_t below(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % bound;
}

static void visit(const struct buffer *buffer, size_t from, bool writes)
{
    for (size_t at = 0; at < buffer->size; at += buffer->stride) {
        size_t end = at + buffer->used < buffer->size ? at + buffer->used : buffer->size;
        size_t begin = at > from ? at : from;
        if (begin < end && writes)
            fill(buffer->data + begin, end - begin, buffer->mark);
        else if (begin < end)
            CHECK(holds(buffer->data + begin, end - begin, buffer->mark));
    }
}

static struct buffer make(uint64_t *state, size_t largest_shift, size_t sparse_share)
{
    size_t size = 64 * KiB << (below(state, 2) == 0 ? largest_shift : below(state, largest_shift));
    size += below(state, size);
    struct buffer buffer = {.size = size, .stride = size, .used = size};
    if (below(state, 8) < sparse_share) {
        buffer.stride = size / (1 + below(state, 2) * below(state, 16)) + 1;
        buffer.used = buffer.stride / (2 + below(state, 64));
    }
    size_t call = below(state, 4);
    buffer.data = call == 0 ? calloc(1, size) : call == 1 ? memalign(64, size) : malloc(size);
    CHECK(buffer.data != NULL && (call != 0 || holds(buffer.data + size / 2, 64, 0)));
    buffer.mark = 1 + (int)below(state, 200);
    visit(&buffer, 0, true);
    return buffer;
}

static void *work(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    size_t largest_shift = 5 + below(&state, 4), long_share = below(&state, 4);
    size_t sparse_share = is(family, "dense") ? 0 : 3 + below(&state, 5);
    size_t steps = scale * (12 + below(&state, 24)), count = 0;
    struct buffer *live = (struct buffer *)(void *)map(MOST_BUFFERS * sizeof *live);
    for (size_t step = 0; step < steps && count < MOST_BUFFERS; step++) {
        struct buffer *buffer = &live[count++];
        *buffer = make(&state, largest_shift, sparse_share);
        bool stays = is(family, "fresh") || below(&state, 8) < long_share;
        buffer->last_step = stays ? steps : step + below(&state, 6);
        if (!is(family, "fresh") && below(&state, 8) == 0) {
            size_t old_size = buffer->size;
            buffer->size += below(&state, old_size);
            buffer->used = buffer->used == old_size ? buffer->stride = buffer->size : buffer->used;
            CHECK((buffer->data = realloc(buffer->data, buffer->size)) != NULL);
            visit(buffer, old_size, true);
        }
        for (size_t index = count; index-- != 0;) {
            if (live[index].last_step > step)
                continue;
            visit(&live[index], 0, false);
            free(live[index].data);
            live[index] = live[--count];
        }
    }
    for (size_t index = 0; index < count; index++)
        visit(&live[index], 0, false);
    return NULL;
}

static void work_in_child(void)
{
    work((void *)7);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    family = argv[1];
    uint64_t state = strtoul(argv[2], NULL, 10) * 2654435761U;
    scale = strtoul(argv[3], NULL, 10);
    /* One thread after another, so that the peak does not depend on how they interleave. */
    for (size_t threads = below(&state, 3); threads != 0; threads--)
        join(start_thread(work, (void *)below(&state, 1 << 30)));
    if (below(&state, 4) == 0)
        in_child(work_in_child);
    work((void *)below(&state, 1 << 30));
    printf("%zu\n", read_field("/proc/self/status", "VmHWM:", 10));
}
