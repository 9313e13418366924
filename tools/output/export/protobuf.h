/* Builds a message in the wire format of Protocol Buffers. It knows no schema. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

/* It starts zeroed; free its `bytes.items`. */
struct message {
    ARRAY(uint8_t) bytes;
};

void message_number(struct message *message, unsigned field, uint64_t value);

/* Whatever would not show as text is written as \xNN. */
void message_text(struct message *message, unsigned field, const char *text);

/* The fields between these two calls make up an inner message. */
size_t message_begin(struct message *message, unsigned field);
void message_end(struct message *message, size_t begun);

/* An item of a packed list of numbers, between the same two calls. */
void message_item(struct message *message, uint64_t value);
