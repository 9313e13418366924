#include "format/recording.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the header is stored as it is");

enum {
    MORE_BYTES = 0x80,
    HAS_TAIL = 0x80,
    LOW_BITS = 0x7f
};

uint8_t *number_encode(uint8_t *out, uint64_t value)
{
    for (; value > LOW_BITS; value >>= 7)
        *out++ = (uint8_t)(value | MORE_BYTES);
    *out++ = (uint8_t)value;
    return out;
}

const uint8_t *number_decode(const uint8_t *in, const uint8_t *end, uint64_t *value)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; in < end && shift < 64; shift += 7) {
        uint8_t byte = *in++;
        if (shift == 63 && byte > 1)
            return NULL;
        sum |= (uint64_t)(byte & LOW_BITS) << shift;
        if (byte < MORE_BYTES) {
            *value = sum;
            return in;
        }
    }
    return NULL;
}

const uint8_t *record_decode(const uint8_t *in, const uint8_t *end, struct record *record)
{
    if (end - in < 2 || in[0] == 0)
        return NULL;
    record->kind = (enum record_kind)in[0];
    size_t count = in[1] & LOW_BITS;
    bool has_tail = (in[1] & HAS_TAIL) != 0;
    in += 2;

    /* Two halves compile to vector stores, where the whole would become a slow string store. */
    memset(record->fields, 0, sizeof record->fields / 2);
    memset(record->fields + RECORD_MAX_FIELDS / 2, 0, sizeof record->fields / 2);
    uint64_t number = 0;
    for (size_t index = 0; index < count; index++) {
        in = number_decode(in, end, index < RECORD_MAX_FIELDS ? &record->fields[index] : &number);
        if (in == NULL)
            return NULL;
    }

    number = 0;
    if (has_tail) {
        in = number_decode(in, end, &number);
        if (in == NULL || number > RECORD_MAX_TAIL || number > (size_t)(end - in))
            return NULL;
    }
    record->tail = in;
    record->tail_size = number;
    return in + number;
}
