#include "output/export/protobuf.h"

#include <stdlib.h>
#include <string.h>

#include "format/recording.h"
#include "util/escape.h"

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2
};

/* Returns the end of the message, with room for so many bytes after it. */
static uint8_t *make_room(struct message *message, size_t size)
{
    size_t count = message->bytes.count;
    if (count + size > message->bytes.capacity)
        ARRAY_EXTEND(message->bytes, count + size);
    message->bytes.count = count;
    return message->bytes.items + count;
}

void message_item(struct message *message, uint64_t value)
{
    uint8_t *end = make_room(message, NUMBER_MAX_SIZE);
    message->bytes.count += (size_t)(number_encode(end, value) - end);
}

void message_number(struct message *message, unsigned field, uint64_t value)
{
    message_item(message, field << 3 | WIRE_NUMBER);
    message_item(message, value);
}

void message_text(struct message *message, unsigned field, const char *text)
{
    char *plain = escape_for_terminal(text);
    size_t begun = message_begin(message, field);
    size_t length = strlen(plain);
    memcpy(make_room(message, length + 1), plain, length + 1);
    message->bytes.count += length;
    message_end(message, begun);
    free(plain);
}

size_t message_begin(struct message *message, unsigned field)
{
    message_item(message, field << 3 | WIRE_BYTES);
    return message->bytes.count;
}

void message_end(struct message *message, size_t begun)
{
    uint8_t prefix[NUMBER_MAX_SIZE];
    size_t length = message->bytes.count - begun;
    size_t prefix_size = (size_t)(number_encode(prefix, length) - prefix);
    uint8_t *inner = make_room(message, prefix_size) - length;
    memmove(inner + prefix_size, inner, length);
    memcpy(inner, prefix, prefix_size);
    message->bytes.count += prefix_size;
}
