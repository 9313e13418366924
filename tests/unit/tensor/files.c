#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tensor/tensors.h"

static char path[4096];
static int file;

static void make_file(size_t size)
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/tarn-unit-XXXXXX", folder != NULL ? folder : P_tmpdir);
    file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
}

static void remove_file(void)
{
    close(file);
    unlink(path);
}

static size_t mappings_of_file(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    size_t count = 0;
    for (char line[8192]; fgets(line, sizeof line, maps) != NULL;)
        count += strstr(line, strrchr(path, '/')) != NULL;
    fclose(maps);
    return count;
}

static size_t mapped_length(size_t length, uint64_t offset)
{
    tarn_tensor *mapping = NULL;
    assert_ok(tarn_tensor_from_file(path, length, offset, &mapping));
    size_t size = tarn_tensor_size(mapping);
    memset(tarn_tensor_data(mapping), 1, size);
    assert_int_equal(mappings_of_file(), 1);
    DESTROY(mapping);
    assert_int_equal(mappings_of_file(), 0);
    return size;
}

TEST(an_operator_on_a_mapped_file_writes_to_the_file)
{
    make_file(4608);
    tarn_tensor *mapping = NULL;
    assert_ok(tarn_tensor_from_file(path, 0, 0, &mapping));
    assert_int_equal(tarn_tensor_size(mapping), 4608);
    char *data = tarn_tensor_data(mapping);
    tarn_tensor *tensor = TENSOR(F32, 3, 16, 24);
    assert_ok(tarn_tensor_import(tensor, data, 4608));
    assert_false(tarn_tensor_resizable(tensor));
    rectify(tensor, data, 1536, 96);
    char results[4608];
    memcpy(results, data, sizeof results);
    assert_ok(tarn_tensor_release(tensor));
    assert_true(tarn_tensor_resizable(tensor));
    DESTROY(tensor, mapping);

    char stored[4609];
    assert_int_equal(read(file, stored, sizeof stored), 4608);
    assert_memory_equal(stored, results, sizeof results);
    remove_file();
}

TEST(a_mapping_starts_on_a_page_within_the_file_and_is_cut_at_its_end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    make_file(2 * page + 1808);
    assert_int_equal(mapped_length(0, page), page + 1808);
    assert_int_equal(mapped_length(9000, 2 * page), 1808);
    assert_int_equal(mapped_length(100, 0), 100);
    tarn_tensor *mapping = NULL;
    assert_status(tarn_tensor_from_file(path, 0, 100, &mapping), INVALID);
    assert_status(tarn_tensor_from_file(path, 0, 3 * page, &mapping), INVALID);
    assert_null(mapping);
    remove_file();
}

TEST(a_missing_or_empty_file_is_an_error_and_is_not_created)
{
    make_file(0);
    tarn_tensor *mapping = NULL;
    assert_status(tarn_tensor_from_file(path, 0, 0, &mapping), FILE);
    assert_int_equal(errno, ENODATA);
    remove_file();
    assert_status(tarn_tensor_from_file(path, 0, 0, &mapping), FILE);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(access(path, F_OK), -1);
    assert_null(mapping);
}

TEST(a_file_too_large_to_map_is_an_error)
{
    file = memfd_create("large", MFD_CLOEXEC);
    assert_int_equal(ftruncate(file, (off_t)1 << 59), 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    tarn_tensor *mapping = NULL;
    assert_status(tarn_tensor_from_file(path, 0, 0, &mapping), FILE);
    assert_int_equal(errno, ENOMEM);
    assert_null(mapping);
    close(file);
}

TEST(a_mapping_that_finds_no_memory_is_undone)
{
    make_file(100);
    tarn_tensor *mapping = NULL;
    for (long calls = 0; calls < 2; calls++) {
        fault_after(calls);
        assert_status(tarn_tensor_from_file(path, 0, 0, &mapping), NO_MEMORY);
        assert_int_equal(mappings_of_file(), 0);
    }
    assert_null(mapping);
    remove_file();
}
