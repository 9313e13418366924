/* Decodes the records of one segment through a bounded buffer. It does not judge them. */
#pragma once

#include <sys/types.h>

#include "format/codec.h"

/* Where a recording's bytes come from. `read` behaves like pread. */
struct stream_source {
    const char *name;
    ssize_t (*read)(void *context, void *data, size_t size, uint64_t offset);
    void *context;
};

enum stream_result {
    STREAM_RECORD,
    STREAM_END,
    STREAM_TRUNCATED,
    STREAM_DAMAGED,
    STREAM_OVERTAKEN /* a process that records a window has begun to use the segment again */
};

#define STREAM_LONGEST_RECORD (CODEC_MAX_HEAD + RECORD_MAX_TAIL)

struct stream {
    struct stream_source source;
    size_t place; /* of the segment, in the header */
    uint64_t sequence;
    uint64_t offset;           /* in the file, of the byte after `end` */
    uint64_t unread;           /* of the segment */
    enum stream_result ending; /* STREAM_RECORD while more can be read */
    uint32_t version;
    struct codec codec;
    const uint8_t *next;
    const uint8_t *end;
    uint8_t buffer[4 * STREAM_LONGEST_RECORD];
};

void stream_begin(struct stream *stream, const struct recording_header *header, size_t place);

/* The record's tail lasts until the next call. */
enum stream_result stream_next(struct stream *stream, struct record *record);

/* Where in the file the next record starts. */
static inline uint64_t stream_position(const struct stream *stream)
{
    return stream->offset - (uint64_t)(stream->end - stream->next);
}
