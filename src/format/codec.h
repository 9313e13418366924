/* The encoding of records from version 2 on, which docs/formats.md describes. A record is stored as
 * its difference from an earlier one, and its tail as copies from earlier tails. Nothing is lost,
 * and a reader needs no knowledge of kinds. It allocates nothing. */
#pragma once

#include "format/recording.h"

#define CODEC_ROWS 1024
#define CODEC_HISTORY (2 * RECORD_MAX_TAIL)
#define CODEC_SEEN_BITS 13

/* The most that a record takes, beside the size of its tail. */
#define CODEC_MAX_HEAD (RECORD_MAX_HEAD + NUMBER_MAX_SIZE)

/* What one segment's records have left behind. The writer's and the reader's stay alike. */
struct codec {
    struct codec_row {
        uint64_t fields[RECORD_MAX_FIELDS];
        uint16_t shape; /* the kind times 2, plus 1 with a tail; 0 while unused */
        uint16_t next;  /* the chained row that last came after this one */
    } rows[CODEC_ROWS];
    size_t last_chained;

    size_t history_size;
    uint8_t history[CODEC_HISTORY];
    uint32_t seen[1 << CODEC_SEEN_BITS]; /* the writer's: places in the history, by a hash */
};

/* Begins a segment. It touches every page of the codec. */
void codec_reset(struct codec *codec);

/* Writes a record, whose tail is at most RECORD_MAX_TAIL, and returns its end. */
uint8_t *codec_encode(struct codec *codec, uint8_t *out, const struct record *record);

/* Reads one and returns its end. Missing fields read as 0, unknown kinds are returned like any
 * other, and the tail lasts until the next call. Returns NULL if the record is cut off or
 * malformed, after which the rest of the segment cannot be read. */
const uint8_t *codec_decode(struct codec *codec, const uint8_t *in, const uint8_t *end,
                            struct record *record);
