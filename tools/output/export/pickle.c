#include "output/export/pickle.h"

#include <stdlib.h>
#include <string.h>

#include "util/escape.h"

enum opcode {
    OP_STOP = '.',
    OP_BININT = 'J',
    OP_BINUNICODE = 'X',
    OP_EMPTY_LIST = ']',
    OP_APPEND = 'a',
    OP_LONG_BINGET = 'j',
    OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's',
    OP_EMPTY_DICT = '}',
    OP_PROTO = 0x80,
    OP_LONG1 = 0x8a
};

#define PROTOCOL 2

static void write_with_word(struct pickle *pickle, enum opcode opcode, uint32_t word)
{
    fputc((int)opcode, pickle->out);
    fwrite(&word, sizeof word, 1, pickle->out);
}

/* Pushes what is known by this key, or else returns false. */
static bool recall(struct pickle *pickle, const void *key, size_t size)
{
    size_t before = intern_count(&pickle->memo);
    uint32_t number = intern_add(&pickle->memo, key, size);
    if (number != before)
        write_with_word(pickle, OP_LONG_BINGET, number);
    return number != before;
}

static void remember(struct pickle *pickle)
{
    write_with_word(pickle, OP_LONG_BINPUT, (uint32_t)intern_count(&pickle->memo) - 1);
}

void pickle_begin(FILE *out)
{
    fputc(OP_PROTO, out);
    fputc(PROTOCOL, out);
}

void pickle_end(FILE *out)
{
    fputc(OP_STOP, out);
}

void pickle_number(struct pickle *pickle, uint64_t number)
{
    if (number <= INT32_MAX) {
        write_with_word(pickle, OP_BININT, (uint32_t)number);
        return;
    }
    fputc(OP_LONG1, pickle->out);
    fputc(sizeof number, pickle->out);
    fwrite(&number, sizeof number, 1, pickle->out);
}

void pickle_text(struct pickle *pickle, const char *text)
{
    if (recall(pickle, text, strlen(text) + 1))
        return;
    char *valid = escape_invalid(text);
    write_with_word(pickle, OP_BINUNICODE, (uint32_t)strlen(valid));
    fputs(valid, pickle->out);
    free(valid);
    remember(pickle);
}

void pickle_dict(struct pickle *pickle)
{
    fputc(OP_EMPTY_DICT, pickle->out);
}

void pickle_list(struct pickle *pickle)
{
    fputc(OP_EMPTY_LIST, pickle->out);
}

bool pickle_shared_list(struct pickle *pickle, uint64_t key)
{
    /* No text begins with a NUL and goes on. */
    if (recall(pickle, (uint64_t[]){0, key}, 2 * sizeof key))
        return false;
    pickle_list(pickle);
    remember(pickle);
    return true;
}

void pickle_append(struct pickle *pickle)
{
    fputc(OP_APPEND, pickle->out);
}

void pickle_set(struct pickle *pickle)
{
    fputc(OP_SETITEM, pickle->out);
}

void pickle_set_number(struct pickle *pickle, const char *key, uint64_t number)
{
    pickle_text(pickle, key);
    pickle_number(pickle, number);
    pickle_set(pickle);
}

void pickle_set_text(struct pickle *pickle, const char *key, const char *text)
{
    pickle_text(pickle, key);
    pickle_text(pickle, text);
    pickle_set(pickle);
}
