#include "plan/pack/csv_rows.h"

static bool next_is(const struct csv_rows *csv, char letter)
{
    return csv->rest.length != 0 && csv->rest.data[0] == letter;
}

static void advance(struct csv_rows *csv)
{
    char passed = *csv->rest.data++;
    csv->rest.length--;
    csv->next_line += passed == '\n' || (passed == '\r' && !next_is(csv, '\n'));
}

static bool take(struct csv_rows *csv, char letter)
{
    bool is_next = next_is(csv, letter);
    if (is_next)
        advance(csv);
    return is_next;
}

static bool at_field_end(const struct csv_rows *csv)
{
    return csv->rest.length == 0 || next_is(csv, csv->separator) || next_is(csv, '\n') ||
           next_is(csv, '\r');
}

static void skip_spaces(struct csv_rows *csv)
{
    while (!at_field_end(csv) && (next_is(csv, ' ') || next_is(csv, '\t')))
        advance(csv);
}

static const char *read_field(struct csv_rows *csv, struct field *field)
{
    skip_spaces(csv);
    *field = (struct field){.quoted = take(csv, '"')};
    const char *start = csv->rest.data;
    for (;; advance(csv)) {
        const char *end = csv->rest.data;
        bool ends = field->quoted ? take(csv, '"') && !next_is(csv, '"') : at_field_end(csv);
        if (ends) {
            field->text = slice_trim((struct slice){start, (size_t)(end - start)});
            skip_spaces(csv);
            return at_field_end(csv) ? NULL
                                     : "text follows a closing quote (double the inner quotes)";
        }
        if (csv->rest.length == 0)
            return "a quote is never closed";
    }
}

const char *csv_rows_next(struct csv_rows *csv)
{
    csv->line = csv->next_line;
    csv->fields.count = 0;
    do {
        const char *fault = read_field(csv, ARRAY_PUSH(csv->fields));
        if (fault != NULL)
            return fault;
    } while (take(csv, csv->separator));
    take(csv, '\r');
    take(csv, '\n');
    return NULL;
}

void csv_rows_skip_line(struct csv_rows *csv)
{
    for (size_t line = csv->next_line; csv->next_line == line && csv->rest.length != 0;)
        advance(csv);
}

size_t csv_rows_filled(const struct csv_rows *csv)
{
    size_t count = csv->fields.count;
    while (count != 0 && csv->fields.items[count - 1].text.length == 0)
        count--;
    return count;
}
