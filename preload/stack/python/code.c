#include "stack/python/code.h"

#include <string.h>

#include "base/digest.h"
#include "format/recording.h"
#include "os/sys.h"
#include "stack/python/lines.h"
#include "stack/python/peek.h"
#include "stack/store.h"

#define SLOT_BITS 13
#define ID_MASK ((UINT64_C(1) << 17) - 1)
#define LONGEST_TABLE (16 * MIB)
#define LONGEST_STRING 1024
#define STATE_WIDTH 7
#define STATE_COMPACT 8
#define STATE_ASCII 16

_Static_assert(RECORDING_MAX_SOURCES <= ID_MASK, "an id shares a word with a digest");

/* A place's digest, with its source in the low bits. */
static uint64_t known_places[1 << SLOT_BITS];

struct string {
    struct slice bytes;
    size_t width; /* of a character */
};

bool code_is_code(const struct layout *layout, uintptr_t object)
{
    return peek_word(object + layout->object_type) == layout->code_type;
}

static struct slice checked_slice(uintptr_t data, size_t size)
{
    return peek_range(data, size) ? (struct slice){(const char *)data, size} : (struct slice){0};
}

static struct string read_string(const struct layout *layout, uintptr_t object)
{
    uint32_t state =
        (uint32_t)peek_int(object + layout->string_state) >> layout->string_state_shift;
    size_t width = state & STATE_WIDTH;
    /* An instance of a subclass keeps its characters elsewhere. */
    if (peek_word(object + layout->object_type) != layout->string_type ||
        (state & STATE_COMPACT) == 0 || !is_power_of_two(width))
        return (struct string){slice_of("?"), 1};
    size_t length = min_size(peek_word(object + layout->string_length), LONGEST_STRING);
    size_t data =
        (state & STATE_ASCII) != 0 ? layout->string_ascii_data : layout->string_other_data;
    return (struct string){checked_slice(object + data, length * width), width};
}

bool code_is_named(const struct layout *layout, uintptr_t code, const char *name)
{
    uintptr_t string = peek_word(code + layout->code_name);
    return peek_word(string + layout->string_length) == strlen(name) &&
           slice_is(read_string(layout, string).bytes, name);
}

bool code_is_from(const struct layout *layout, uintptr_t code, const char *part)
{
    struct slice path = read_string(layout, peek_word(code + layout->code_file)).bytes;
    return path.data != NULL && memmem(path.data, path.length, part, strlen(part)) != NULL;
}

static struct slice read_bytes(const struct layout *layout, uintptr_t object)
{
    size_t size = peek_word(object + layout->bytes_size);
    if (peek_word(object + layout->object_type) != layout->bytes_type || size > LONGEST_TABLE)
        return (struct slice){0};
    return checked_slice(object + layout->bytes_data, size);
}

/* Writes UTF-8 and returns its end. A byte of a file's name that Python escaped is restored. */
static char *encode(char *out, struct string string)
{
    for (size_t at = 0; at < string.bytes.length; at += string.width) {
        uint32_t point = 0;
        memcpy(&point, string.bytes.data + at, string.width);
        if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
            *out++ = (char)(point != 0 ? point & 0xff : '?');
            continue;
        }
        unsigned trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        *out++ = (char)(0xff80 >> trailing | point >> 6 * trailing);
        while (trailing-- != 0)
            *out++ = (char)(0x80 | (point >> 6 * trailing & 0x3f));
    }
    return out;
}

static uint32_t add_source(struct string name, struct string file, uint32_t line)
{
    static char text[2 * 4 * LONGEST_STRING + 1]; /* under the unwinder's lock */
    lock_take(&store.lock);
    char *end = encode(text, name);
    *end++ = '\0';
    end = encode(end, file);
    uint32_t id =
        intern(&store.sources, (struct slice){text, (size_t)(end - text)}, line, &store.memory);
    lock_drop(&store.lock);
    return id;
}

/* The source that is remembered for a digest, or 0. */
static uint32_t recall(uint64_t digest)
{
    uint64_t known = LOAD(known_places[digest % COUNT_OF(known_places)]);
    return ((known ^ digest) & ~ID_MASK) == 0 ? (uint32_t)(known & ID_MASK) : 0;
}

static uint32_t remember(uint64_t digest, uint32_t source)
{
    STORE(known_places[digest % COUNT_OF(known_places)], (digest & ~ID_MASK) | source);
    return source;
}

static uint32_t source_by_contents(const struct layout *layout, uintptr_t code, size_t instruction)
{
    struct string name = read_string(layout, peek_word(code + layout->code_name));
    struct string file = read_string(layout, peek_word(code + layout->code_file));
    struct slice table = read_bytes(layout, peek_word(code + layout->code_lines));
    int32_t first_line = peek_int(code + layout->code_first_line);
    if (name.bytes.data == NULL || file.bytes.data == NULL || table.data == NULL)
        return 0;

    uint64_t digest =
        digest_words(0, (uint32_t)first_line, instruction << 6 | name.width << 3 | file.width);
    digest = digest_bytes(digest_bytes(digest_bytes(digest, name.bytes), file.bytes), table);
    uint32_t source = recall(digest);
    if (source != 0)
        return source;
    uint32_t line = lines_find(layout->minor, table, first_line, instruction);
    return remember(digest, add_source(name, file, line));
}

uint32_t code_source(const struct layout *layout, uintptr_t code, size_t instruction)
{
    uint32_t serial = layout->code_serial != 0 ? (uint32_t)peek_int(code + layout->code_serial) : 0;
    if (serial == 0)
        return source_by_contents(layout, code, instruction);
    /* Each interpreter counts by itself, and an import may give a code object another file. */
    uint64_t digest = digest_words(0, code, (uint64_t)serial << 32 | instruction);
    digest = digest_words(digest, peek_word(code + layout->code_file),
                          peek_word(code + layout->code_lines));
    uint32_t source = recall(digest);
    return source != 0 ? source : remember(digest, source_by_contents(layout, code, instruction));
}
