#include "format/codec.h"

#include <string.h>

#include "base/arith.h"

#define FIRST_CHAINED_ROW 64
#define CHAINED_ROWS (CODEC_ROWS - FIRST_CHAINED_ROW)
#define LARGEST_SHAPE (2 * UINT8_MAX + 1)

/* The low bits of a record's first number, of its row's number, and of a shape. */
enum {
    ROW_IS_EXPECTED = 1,
    SHAPE_FOLLOWS = 1,
    HAS_TAIL = 1
};

/* Longer than the three numbers that it adds, so copies never make a tail grow. */
#define SHORTEST_COPY sizeof(uint64_t)

void codec_reset(struct codec *codec)
{
    memset(codec, 0, sizeof *codec);
}

static size_t expected_row(const struct codec *codec)
{
    return codec->rows[codec->last_chained].next;
}

/* The rows below the chained ones are for records that come at any time, and disturb no loop. */
static void chain(struct codec *codec, size_t row)
{
    if (row < FIRST_CHAINED_ROW)
        return;
    codec->rows[codec->last_chained].next = (uint16_t)row;
    codec->last_chained = row;
}

static uint8_t *place_tail(struct codec *codec, size_t size)
{
    if (size > sizeof codec->history - codec->history_size)
        codec->history_size = 0;
    codec->history_size += size;
    return codec->history + codec->history_size - size;
}

/* ---- Writing ---- */

/* A site mostly does what it did last time, and is followed by the same one. */
static size_t choose_row(const struct record *record)
{
    if (record->kind == RECORD_GET)
        return FIRST_CHAINED_ROW + record->get.stack % CHAINED_ROWS;
    if (record->kind == RECORD_RECLAIM)
        return FIRST_CHAINED_ROW + (record->reclaim.stack + CHAINED_ROWS / 2) % CHAINED_ROWS;
    if (record->kind == RECORD_USE)
        return FIRST_CHAINED_ROW + (record->use.stack + CHAINED_ROWS / 4) % CHAINED_ROWS;
    return 1 + (size_t)record->kind % (FIRST_CHAINED_ROW - 1);
}

/* How much of `at` up to `end` an earlier place repeats, if that is worth a copy; else 0. */
static size_t find_copy(struct codec *codec, const uint8_t *at, const uint8_t *end,
                        size_t *distance)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    uint32_t *seen = &codec->seen[scramble(word) >> (64 - CODEC_SEEN_BITS)];
    const uint8_t *from = codec->history + *seen;
    *seen = (uint32_t)(at - codec->history);
    if (from >= at || memcmp(from, &word, sizeof word) != 0)
        return 0;
    size_t size = SHORTEST_COPY;
    while (at + size < end && from[size] == at[size])
        size++;
    *distance = (size_t)(at - from);
    return size;
}

static uint8_t *encode_plain(uint8_t *out, const uint8_t *start, const uint8_t *end)
{
    size_t size = (size_t)(end - start);
    return mempcpy(number_encode(out, size), start, size);
}

static uint8_t *encode_tail(struct codec *codec, uint8_t *out, const uint8_t *tail, size_t size)
{
    const uint8_t *plain = memcpy(place_tail(codec, size), tail, size);
    const uint8_t *end = plain + size;
    out = number_encode(out, size);
    for (const uint8_t *at = plain; (size_t)(end - at) >= SHORTEST_COPY;) {
        size_t distance;
        size_t copied = find_copy(codec, at, end, &distance);
        if (copied == 0) {
            at++;
            continue;
        }
        out = number_encode(number_encode(encode_plain(out, plain, at), copied), distance);
        plain = at += copied;
    }
    return plain != end ? encode_plain(out, plain, end) : out;
}

uint8_t *codec_encode(struct codec *codec, uint8_t *out, const struct record *record)
{
    size_t number = choose_row(record);
    struct codec_row *row = &codec->rows[number];
    uint16_t shape = (uint16_t)(record->kind << 1 | (record->tail_size != 0 ? HAS_TAIL : 0));
    bool is_reshaped = shape != row->shape;
    bool is_expected = !is_reshaped && number == expected_row(codec);
    uint64_t changed = 0;
    for (size_t index = 1; index < RECORD_MAX_FIELDS; index++)
        changed |= (uint64_t)(record->fields[index] != row->fields[index]) << index;

    out = number_encode(out, changed | (is_expected ? ROW_IS_EXPECTED : 0));
    if (!is_expected)
        out = number_encode(out, number << 1 | (is_reshaped ? SHAPE_FOLLOWS : 0));
    if (is_reshaped)
        out = number_encode(out, shape);
    row->shape = shape;
    chain(codec, number);

    out = number_encode(out, record->fields[0]);
    for (; changed != 0; changed &= changed - 1) {
        int index = __builtin_ctzll(changed);
        uint64_t step = record->fields[index] - row->fields[index];
        out = number_encode(out, step << 1 ^ -(step >> 63));
        row->fields[index] = record->fields[index];
    }
    return record->tail_size != 0 ? encode_tail(codec, out, record->tail, record->tail_size) : out;
}

/* ---- Reading ---- */

/* As number_decode, but it passes a failure on, and has short cuts for nearly every number. */
static inline const uint8_t *take(const uint8_t *in, const uint8_t *end, uint64_t *value)
{
    if (in != NULL && end - in >= 3) {
        *value = in[0];
        if (in[0] <= INT8_MAX)
            return in + 1;
        *value += (uint64_t)(in[1] - 1) << 7; /* the 1 takes back the last byte's high bit */
        if (in[1] <= INT8_MAX)
            return in + 2;
        *value += (uint64_t)(in[2] - 1) << 14;
        if (in[2] <= INT8_MAX)
            return in + 3;
    }
    uint64_t number = 0;
    in = in != NULL ? number_decode(in, end, &number) : NULL;
    *value = number;
    return in;
}

static const uint8_t *decode_tail(struct codec *codec, const uint8_t *in, const uint8_t *end,
                                  struct record *record)
{
    uint64_t left;
    in = take(in, end, &left);
    if (in == NULL || left > RECORD_MAX_TAIL)
        return NULL;
    uint8_t *at = place_tail(codec, left);
    record->tail = at;
    record->tail_size = left;
    while (left != 0) {
        uint64_t size;
        in = take(in, end, &size);
        if (in == NULL || size > left || size > (size_t)(end - in))
            return NULL;
        at = mempcpy(at, in, size);
        in += size;
        left -= size;
        if (left == 0)
            break;

        uint64_t distance;
        in = take(take(in, end, &size), end, &distance);
        if (in == NULL || size - 1 >= left || distance - 1 >= (size_t)(at - codec->history))
            return NULL;
        /* A copy may overlap itself, and then repeats. */
        for (left -= size; size != 0; size--, at++)
            *at = *(at - distance);
    }
    return in;
}

/* Reads up to the fields, and returns the record's row or NULL. */
static struct codec_row *decode_row(struct codec *codec, const uint8_t **in, const uint8_t *end,
                                    uint64_t *changed)
{
    *in = take(*in, end, changed);
    uint64_t named = expected_row(codec) << 1;
    if ((*changed & ROW_IS_EXPECTED) == 0)
        *in = take(*in, end, &named);
    *changed &= ~(uint64_t)ROW_IS_EXPECTED;
    uint64_t number = named >> 1;
    if (number == 0 || number >= CODEC_ROWS)
        return NULL;
    struct codec_row *row = &codec->rows[number];
    uint64_t shape = row->shape;
    if ((named & SHAPE_FOLLOWS) != 0)
        *in = take(*in, end, &shape);
    if (shape >> 1 == 0 || shape > LARGEST_SHAPE)
        return NULL;
    row->shape = (uint16_t)shape;
    chain(codec, number);
    return row;
}

const uint8_t *codec_decode(struct codec *codec, const uint8_t *in, const uint8_t *end,
                            struct record *record)
{
    uint64_t changed;
    struct codec_row *row = decode_row(codec, &in, end, &changed);
    if (row == NULL)
        return NULL;
    record->kind = (enum record_kind)(row->shape >> 1);
    memcpy(record->fields, row->fields, sizeof record->fields);
    in = take(in, end, &record->fields[0]);
    for (; changed != 0; changed &= changed - 1) {
        int index = __builtin_ctzll(changed);
        uint64_t step;
        in = take(in, end, &step);
        if (index < RECORD_MAX_FIELDS)
            record->fields[index] = row->fields[index] += step >> 1 ^ -(step & 1);
    }
    record->tail = codec->history;
    record->tail_size = 0;
    return (row->shape & HAS_TAIL) != 0 ? decode_tail(codec, in, end, record) : in;
}
