#include "reader/reader.h"

#include <stdlib.h>

#include "reader/header.h"
#include "reader/validator.h"

struct reader {
    struct event_source source; /* first, so that its address is the reader's */
    char damage[128];
    uint64_t most_events;

    bool in_segment;
    bool at_segment_start;
    uint64_t whole_sequence; /* of the last segment, if it was read to its end */

    struct validator validator;
    struct stream stream;
};

static bool begin_next_segment(struct reader *reader)
{
    const struct recording_segment *segments = reader->source.header.segments;
    size_t next = RECORDING_SEGMENTS;
    for (size_t place = 0; place < RECORDING_SEGMENTS; place++)
        if (segments[place].sequence > reader->stream.sequence &&
            (next == RECORDING_SEGMENTS || segments[place].sequence < segments[next].sequence))
            next = place;
    if (next == RECORDING_SEGMENTS)
        return false;
    stream_begin(&reader->stream, &reader->source.header, next);
    reader->in_segment = reader->at_segment_start = true;
    return true;
}

static void end_segment(struct reader *reader, enum stream_result result, uint64_t position)
{
    static const char *const CAUSES[] = {
        [STREAM_TRUNCATED] = "truncated",
        [STREAM_DAMAGED] = "damaged",
        [STREAM_OVERTAKEN] = "overwritten by its running process",
    };
    bool whole = result == STREAM_END && !reader->at_segment_start;
    reader->in_segment = false;
    reader->whole_sequence = whole ? reader->stream.sequence : 0;
    if (result != STREAM_END && reader->damage[0] == '\0') {
        struct text text = TEXT_OVER(reader->damage);
        reader->source.damage = reader->damage;
        text_add(&text, "%s at byte %lu; read up to the cut", CAUSES[result], position);
    }
}

static enum outcome check_record(struct reader *reader)
{
    if (!reader->at_segment_start)
        return validator_take(&reader->validator, false);
    if (reader->validator.event.record.kind != RECORD_START)
        return REJECT;
    reader->at_segment_start = false;
    bool follows_on =
        reader->whole_sequence != 0 && reader->whole_sequence + 1 == reader->stream.sequence;
    return validator_take(&reader->validator, follows_on);
}

static const struct event *next_event(struct event_source *source)
{
    struct reader *reader = (struct reader *)source;
    struct event *event = &reader->validator.event;
    if (source->events == reader->most_events)
        return NULL;
    while (reader->in_segment || begin_next_segment(reader)) {
        uint64_t position = stream_position(&reader->stream);
        enum stream_result result = stream_next(&reader->stream, &event->record);
        if (result == STREAM_RECORD) {
            enum outcome outcome = check_record(reader);
            if (outcome == ACCEPT) {
                source->events++;
                return event;
            }
            if (outcome == SKIP)
                continue;
            result = STREAM_DAMAGED;
        }
        end_segment(reader, result, position);
    }
    return NULL;
}

struct event_source *reader_open(struct stream_source bytes, uint64_t most_events,
                                 struct text *error)
{
    struct recording_header header;
    if (!header_read(bytes, &header, error))
        return NULL;
    struct reader *reader = must_alloc(1, sizeof *reader);
    reader->source =
        (struct event_source){.name = bytes.name, .header = header, .next = next_event};
    reader->most_events = most_events;
    reader->validator.page_size = header.page_size;
    reader->stream.source = bytes;
    return &reader->source;
}

void reader_close(struct event_source *source)
{
    struct reader *reader = (struct reader *)source;
    validator_free(&reader->validator);
    free(reader);
}
