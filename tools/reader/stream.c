#include "reader/stream.h"

#include <string.h>

#include "base/arith.h"

void stream_begin(struct stream *stream, const struct recording_header *header, size_t place)
{
    const struct recording_segment *segment = &header->segments[place];
    stream->place = place;
    stream->sequence = segment->sequence;
    stream->offset = min_size(segment->offset, SIZE_CEILING);
    stream->unread = segment->length;
    stream->ending = segment->length != 0 ? STREAM_RECORD : STREAM_END;
    stream->next = stream->end = stream->buffer;
    stream->version = header->version;
    if (stream->version != 1)
        codec_reset(&stream->codec);
}

static bool is_overtaken(const struct stream *stream)
{
    struct recording_header now;
    return stream->source.read(stream->source.context, &now, sizeof now, 0) == sizeof now &&
           now.segments[stream->place].sequence != stream->sequence;
}

static void refill(struct stream *stream)
{
    size_t kept = (size_t)(stream->end - stream->next);
    memmove(stream->buffer, stream->next, kept);
    stream->next = stream->buffer;
    stream->end = stream->buffer + kept;

    size_t wanted = min_size(sizeof stream->buffer - kept, stream->unread);
    ssize_t got =
        stream->source.read(stream->source.context, stream->buffer + kept, wanted, stream->offset);
    if (got <= 0) {
        stream->ending = STREAM_TRUNCATED;
    } else if (is_overtaken(stream)) {
        stream->ending = STREAM_OVERTAKEN;
    } else {
        stream->end += got;
        stream->offset += (size_t)got;
        stream->unread -= (size_t)got;
        if (stream->unread == 0)
            stream->ending = STREAM_END;
    }
}

enum stream_result stream_next(struct stream *stream, struct record *record)
{
    while (stream->ending == STREAM_RECORD && stream->end - stream->next < STREAM_LONGEST_RECORD)
        refill(stream);
    const uint8_t *after = stream->version == 1
                               ? record_decode(stream->next, stream->end, record)
                               : codec_decode(&stream->codec, stream->next, stream->end, record);
    if (after != NULL) {
        stream->next = after;
        return STREAM_RECORD;
    }
    bool has_it_all = stream->ending == STREAM_RECORD || stream->ending == STREAM_END;
    return has_it_all && stream->next != stream->end ? STREAM_DAMAGED : stream->ending;
}
