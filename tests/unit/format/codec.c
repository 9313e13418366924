#include "format/codec.h"
#include "unit.h"

static struct codec writer;
static struct codec reader;
static uint8_t bytes[CODEC_MAX_HEAD + RECORD_MAX_TAIL];

static void begin_segment(void)
{
    codec_reset(&writer);
    codec_reset(&reader);
}

/* Returns the size of its encoding, which is left in `bytes`. */
static size_t round_trip(const struct record *record)
{
    const uint8_t *end = codec_encode(&writer, bytes, record);
    assert_true((size_t)(end - bytes) <= CODEC_MAX_HEAD + record->tail_size);
    struct record read;
    memset(&read, 0xff, sizeof read);
    assert_ptr_equal(codec_decode(&reader, bytes, end, &read), end);
    assert_int_equal(read.kind, record->kind);
    assert_memory_equal(read.fields, record->fields, sizeof read.fields);
    assert_int_equal(read.tail_size, record->tail_size);
    assert_true(record->tail == NULL || memcmp(read.tail, record->tail, read.tail_size) == 0);
    return (size_t)(end - bytes);
}

#define assert_encoding(record, literal)                           \
    do {                                                           \
        assert_int_equal(round_trip(record), sizeof(literal) - 1); \
        assert_memory_equal(bytes, literal, sizeof(literal) - 1);  \
    } while (0)

static struct record with_tail(enum record_kind kind, const char *text)
{
    return (struct record){.kind = kind, .tail = (const uint8_t *)text, .tail_size = strlen(text)};
}

static bool decode_first(const void *data, size_t size, struct record *record)
{
    const uint8_t *end = (const uint8_t *)data + size;
    codec_reset(&reader);
    return codec_decode(&reader, data, end, record) == end;
}

#define READS(literal, record) decode_first(literal, sizeof(literal) - 1, record)

TEST(codec_keeps_its_released_encoding)
{
    begin_segment();
    struct record get = {.kind = RECORD_GET, .get = {.delay = 7, .size = 300, .stack = 1}};
    assert_encoding(&get, "\x14\x83\x01\x16\x07\xd8\x04\x02");
    get.get.size = 299;
    assert_encoding(&get, "\x04\x82\x01\x07\x01");
    assert_encoding(&get, "\x01\x07");

    struct record mark = with_tail(RECORD_MARK, "/srv/model.py");
    assert_encoding(&mark, "\x00\x21\x1f\x00\x0d\x0d/srv/model.py");
    mark = with_tail(RECORD_MARK, "x/srv/model.c");
    assert_encoding(&mark, "\x00\x20\x00\x0d\x01x\x0b\x0e\x01\x63");
}

TEST(codec_spends_one_byte_and_the_delay_on_an_event_of_a_loop)
{
    begin_segment();
    for (uint64_t round = 0; round < 5; round++) {
        for (uint64_t site = 1; site <= 200; site++) {
            struct record get = {.kind = RECORD_GET, .get = {100, site, site * MIB, 1, site}};
            struct record reclaim = {.kind = RECORD_RECLAIM, .reclaim = {100, site, site}};
            size_t size = round_trip(&get) + round_trip(&reclaim);
            assert_true(round < 2 || size == 4);
            if (site % 7 == round)
                round_trip(&(struct record){.kind = RECORD_SAMPLE, .sample = {100, site}});
        }
    }
}

/* Mostly from a few letters and from its own past, so that there is much to copy. */
static size_t draw_tail(uint64_t *seed, uint8_t *tail)
{
    size_t size = random_below(seed, 50) == 0 ? RECORD_MAX_TAIL - random_below(seed, 2)
                                              : random_below(seed, 2) * random_below(seed, 300);
    size_t letters = 1 + random_below(seed, 2) * 254 + random_below(seed, 2);
    for (size_t at = random_below(seed, size + 1); at < size; at++)
        tail[at] = (uint8_t)random_below(seed, letters);
    return size;
}

TEST(codec_reads_back_any_records)
{
    static const enum record_kind USUAL[] = {RECORD_GET, RECORD_RECLAIM};
    static uint8_t tail[RECORD_MAX_TAIL];
    uint64_t seed = 1;
    begin_segment();
    for (size_t round = 0; round < 3000; round++) {
        struct record record = {.tail = tail, .tail_size = draw_tail(&seed, tail)};
        record.kind = round % 3 < 2 ? USUAL[round % 3] : (enum record_kind)(1 + round / 3 % 255);
        for (size_t field = random_below(&seed, RECORD_MAX_FIELDS + 1); field-- != 0;)
            record.fields[field] = scramble(++seed) >> round % 64;
        round_trip(&record);
    }
}

TEST(codec_refuses_a_cut_record)
{
    struct record record = with_tail(RECORD_SOURCE, "abcdefghij-abcdefghij+");
    record.source.id = record.source.line = 1000;
    begin_segment();
    size_t size = round_trip(&record);
    for (size_t cut = 0; cut < size; cut++) {
        codec_reset(&reader);
        assert_null(codec_decode(&reader, bytes, bytes + cut, &record));
    }
}

TEST(codec_passes_over_fields_from_a_newer_release)
{
    struct record read;
    assert_true(READS("\x82\x80\x40\x03\x16\x07\x06\x09", &read)); /* fields 1 and 20 */
    assert_true(read.kind == RECORD_GET && read.get.delay == 7 && read.get.slot == 3);
}

TEST(codec_refuses_what_no_writer_makes)
{
    struct record read;
    assert_true(READS("\x00\x03\x05\x00\x04\x01x\x03\x01", &read));
    assert_memory_equal(read.tail, "xxxx", 4);

    assert_false(READS("\x00\x00\x00", &read));                      /* zeros */
    assert_false(READS("\x01\x00", &read));                          /* no row is expected */
    assert_false(READS("\x00\x02\x00", &read));                      /* a row without a shape */
    assert_false(READS("\x00\x81\x10\x04\x00", &read));              /* row 1,024 */
    assert_false(READS("\x00\x03\x80\x04\x00", &read));              /* kind 256 */
    assert_false(READS("\x00\x03\x05\x00\x04\x01x\x03\x02", &read)); /* from before the history */
    assert_false(READS("\x00\x03\x05\x00\x04\x01x\x03\x00", &read)); /* from itself */
    assert_false(READS("\x00\x03\x05\x00\x04\x01x\x04\x01", &read)); /* past the tail's end */
    assert_false(READS("\x00\x03\x05\x00\x81\x80\x04\x01x\x80\x80\x04\x01", &read)); /* too long */
}
