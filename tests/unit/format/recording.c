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

TEST(a_record_keeps_its_released_encoding)
{
    uint8_t bytes[RECORD_MAX_HEAD + 2];
    struct record get = {.kind = RECORD_GET, .get = {.delay = 1, .size = 65536, .route = 2}};
    assert_ptr_equal(record_encode(bytes, &get), bytes + 8);
    assert_memory_equal(bytes, "\x0b\x04\x01\x00\x80\x80\x04\x02", 8);

    struct record plan = {.kind = RECORD_PLAN, .tail = (const uint8_t *)"hi", .tail_size = 2};
    assert_ptr_equal(record_encode(bytes, &plan), bytes + 5);
    assert_memory_equal(bytes, "\x02\x80\x02hi", 5);
}

TEST(records_read_back_and_a_cut_one_is_refused)
{
    uint64_t seed = 1;
    uint8_t tail[200];
    for (size_t index = 0; index < sizeof tail; index++)
        tail[index] = (uint8_t)index;
    for (size_t round = 0; round < 300; round++) {
        struct record record = {.kind = (enum record_kind)(1 + round % 255), .tail = tail};
        record.tail_size = round % 2 * random_below(&seed, sizeof tail);
        for (size_t field = 0; field < round % (RECORD_MAX_FIELDS + 1); field++)
            record.fields[field] = scramble(seed) >> round % 64;
        uint8_t bytes[RECORD_MAX_HEAD + sizeof tail];
        const uint8_t *end = record_encode(bytes, &record);

        struct record read;
        for (const uint8_t *cut = bytes; cut < end; cut++)
            assert_null(record_decode(bytes, cut, &read));
        memset(&read, 0xff, sizeof read);
        assert_ptr_equal(record_decode(bytes, end, &read), end);
        assert_int_equal(read.kind, record.kind);
        assert_memory_equal(read.fields, record.fields, sizeof read.fields);
        assert_int_equal(read.tail_size, record.tail_size);
        assert_memory_equal(read.tail, tail, read.tail_size);
    }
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
