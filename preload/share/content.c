#include "share/content.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "base/digest.h"

#define SAMPLES 9
#define BLOCK_SIZE (128 * KIB)

uint64_t content_sample(const char *data, size_t size)
{
    char words[SAMPLES][32] = {{0}};
    struct iovec local = {words, sizeof words};
    struct iovec remote[SAMPLES];
    for (size_t index = 0; index < SAMPLES; index++) {
        size_t offset = align_down((size - sizeof *words) * index / (SAMPLES - 1), sizeof *words);
        remote[index] = (struct iovec){(void *)((uintptr_t)data + offset), sizeof *words};
    }
    syscall(SYS_process_vm_readv, sys_thread_id(), &local, 1L, remote, (long)SAMPLES, 0L);
    return digest_bytes(0, (struct slice){words[0], sizeof words});
}

/* Four digests side by side keep the multiplier busy. Each adds to its past, as one word that wipes
 * out a product must not make it forget that. */
struct lanes {
    uint64_t of[4];
    uint64_t any_bits;
};

static void add_block(struct lanes *lanes, const uint64_t *words, size_t size, uint64_t seed)
{
    struct lanes now = *lanes;
    for (const uint64_t *end = words + size / sizeof *words; words < end;) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < COUNT_OF(now.of); lane++, words += 2) {
            now.of[lane] += digest_words(now.of[lane], words[0] ^ seed, words[1]);
            now.any_bits |= words[0] | words[1];
        }
    }
    *lanes = now;
}

static uint64_t digest_of(const struct lanes *lanes)
{
    return digest_bytes(0, (struct slice){(const char *)lanes->of, sizeof lanes->of});
}

/* What goes into the digest is what is written to the file, if there is one. */
static bool read_all(const char *data, size_t size, uint64_t seed, int file, uint64_t *digest)
{
    uint64_t *block = sys_map(BLOCK_SIZE);
    if (block == NULL)
        return false;
    struct lanes lanes = {{seed, seed, seed, seed}, 0};
    bool is_read = true;
    for (size_t at = 0; is_read && at < size; at += BLOCK_SIZE) {
        size_t part = min_size(BLOCK_SIZE, size - at);
        is_read = sys_copy(block, (uintptr_t)data + at, part) &&
                  (file < 0 || sys_write_quietly(file, block, part));
        add_block(&lanes, block, part, seed);
    }
    sys_unmap(block, BLOCK_SIZE);
    *digest = digest_of(&lanes);
    return is_read && lanes.any_bits != 0;
}

bool content_digest(const char *data, size_t size, uint64_t seed, uint64_t *digest)
{
    return read_all(data, size, seed, -1, digest);
}

int content_copy(const char *data, struct share_key key, uint64_t seed)
{
    int file = (int)syscall(SYS_memfd_create, SHARE_COPY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    uint64_t digest;
    if (file < 0 || (read_all(data, key.size, seed, file, &digest) && digest == key.digest &&
                     syscall(SYS_fcntl, file, F_ADD_SEALS, SHARE_COPY_SEALS | F_SEAL_SEAL) == 0))
        return file;
    sys_close(file);
    return -1;
}
