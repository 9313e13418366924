#include "format/recording.h"
#include "unit.h"

TEST(numbers_are_leb128_and_read_back)
{
    uint8_t bytes[NUMBER_MAX_SIZE];
    assert_ptr_equal(number_encode(bytes, 624485), bytes + 3);
    assert_memory_equal(bytes, "\xe5\x8e\x26", 3);

    for (unsigned bits = 1; bits <= 64; bits++) {
        uint64_t number = UINT64_MAX >> (64 - bits);
        const uint8_t *end = number_encode(bytes, number);
        assert_int_equal(end - bytes, (bits + 6) / 7);
        uint64_t read = 0;
        assert_null(number_decode(bytes, end - 1, &read));
        assert_ptr_equal(number_decode(bytes, end, &read), end);
        assert_int_equal(read, number);
    }
}

TEST(a_number_beyond_64_bits_is_refused)
{
    uint8_t bytes[NUMBER_MAX_SIZE + 1] = {0};
    uint64_t read;
    memset(bytes, 0x80, NUMBER_MAX_SIZE);
    assert_null(number_decode(bytes, bytes + sizeof bytes, &read));
    bytes[NUMBER_MAX_SIZE - 1] = 2;
    assert_null(number_decode(bytes, bytes + sizeof bytes, &read));
}

TEST(a_record_of_version_1_reads_and_a_cut_one_is_refused)
{
    static const uint8_t bytes[] = "\x0b\x84\x01\x00\x80\x80\x04\x02\x02hi";
    const uint8_t *end = bytes + sizeof bytes - 1;
    struct record read;
    for (const uint8_t *cut = bytes; cut < end; cut++)
        assert_null(record_decode(bytes, cut, &read));
    memset(&read, 0xff, sizeof read);
    assert_ptr_equal(record_decode(bytes, end, &read), end);
    struct record get = {.kind = RECORD_GET, .get = {.delay = 1, .size = 65536, .route = 2}};
    assert_int_equal(read.kind, get.kind);
    assert_memory_equal(read.fields, get.fields, sizeof read.fields);
    assert_int_equal(read.tail_size, 2);
    assert_memory_equal(read.tail, "hi", 2);
}

TEST(fields_from_a_newer_release_are_passed_over)
{
    uint8_t bytes[2 + 20] = {RECORD_GET, 20};
    memset(bytes + 2, 5, 20);
    struct record read;
    assert_ptr_equal(record_decode(bytes, bytes + sizeof bytes, &read), bytes + sizeof bytes);
    assert_true(read.fields[RECORD_MAX_FIELDS - 1] == 5 && read.tail_size == 0);
}

TEST(zeroes_and_an_oversize_tail_are_no_record)
{
    static uint8_t bytes[RECORD_MAX_HEAD + RECORD_MAX_TAIL];
    struct record read;
    assert_null(record_decode(bytes, bytes + sizeof bytes, &read));
    bytes[0] = RECORD_PLAN;
    bytes[1] = 0x80;
    number_encode(bytes + 2, RECORD_MAX_TAIL);
    assert_non_null(record_decode(bytes, bytes + sizeof bytes, &read));
    number_encode(bytes + 2, RECORD_MAX_TAIL + 1);
    assert_null(record_decode(bytes, bytes + sizeof bytes, &read));
}
