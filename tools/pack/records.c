#include "pack/records.h"

static bool next_is(const struct records *records, char letter)
{
    return records->rest.length != 0 && records->rest.data[0] == letter;
}

static void advance(struct records *records)
{
    char passed = *records->rest.data++;
    records->rest.length--;
    records->next_line += passed == '\n' || (passed == '\r' && !next_is(records, '\n'));
}

static bool take(struct records *records, char letter)
{
    bool is_next = next_is(records, letter);
    if (is_next)
        advance(records);
    return is_next;
}

static bool at_field_end(const struct records *records)
{
    return records->rest.length == 0 || next_is(records, records->separator) ||
           next_is(records, '\n') || next_is(records, '\r');
}

static void skip_spaces(struct records *records)
{
    while (!at_field_end(records) && (next_is(records, ' ') || next_is(records, '\t')))
        advance(records);
}

static const char *read_field(struct records *records, struct field *field)
{
    skip_spaces(records);
    *field = (struct field){.quoted = take(records, '"')};
    const char *start = records->rest.data;
    for (;; advance(records)) {
        const char *end = records->rest.data;
        bool ends =
            field->quoted ? take(records, '"') && !next_is(records, '"') : at_field_end(records);
        if (ends) {
            field->text = slice_trim((struct slice){start, (size_t)(end - start)});
            skip_spaces(records);
            return at_field_end(records) ? NULL
                                         : "text follows a closing quote (double the inner quotes)";
        }
        if (records->rest.length == 0)
            return "a quote is never closed";
    }
}

const char *records_next(struct records *records)
{
    records->line = records->next_line;
    records->fields.count = 0;
    do {
        const char *fault = read_field(records, ARRAY_PUSH(records->fields));
        if (fault != NULL)
            return fault;
    } while (take(records, records->separator));
    take(records, '\r');
    take(records, '\n');
    return NULL;
}

void records_skip_line(struct records *records)
{
    for (size_t line = records->next_line; records->next_line == line && records->rest.length != 0;)
        advance(records);
}

size_t records_filled(const struct records *records)
{
    size_t count = records->fields.count;
    while (count != 0 && records->fields.items[count - 1].text.length == 0)
        count--;
    return count;
}
