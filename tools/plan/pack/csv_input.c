#include "plan/pack/csv_input.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "util/intern.h"

#define ABSENT SIZE_MAX
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_LINES_ABOVE_HEADINGS 100
#define MOST_DIGITS 20
#define EXPECTED_HEADINGS "id,lower,upper,size"

enum column {
    COLUMN_LOWER,
    COLUMN_UPPER,
    COLUMN_SIZE,
    COLUMN_ID, /* this and the next two are optional */
    COLUMN_ALIGNMENT,
    COLUMN_PID,
    COLUMN_COUNT
};

static const char *const PACK_HEADINGS[COLUMN_COUNT] = {"lower", "upper",     "size",
                                                        "id",    "alignment", "pid"};
static const char *const EXPORT_HEADINGS[COLUMN_COUNT] = {"start_ns", "end_ns",    "size",
                                                          "id",       "alignment", "pid"};

struct reading {
    struct csv_rows csv;
    const char *name;
    struct text *error;
    const char *const *headings;
    size_t places[COLUMN_COUNT]; /* among a row's fields, or ABSENT */
    size_t width;                /* the number of headings */
    size_t total;                /* of the sizes so far */
    struct intern ids;           /* numbered like the rows */
};

__attribute__((format(printf, 2, 3))) static bool refuse(struct reading *reading,
                                                         const char *format, ...)
{
    text_add(reading->error, "%s:%zu: ", reading->name, reading->csv.line);
    va_list arguments;
    va_start(arguments, format);
    text_add_list(reading->error, format, arguments);
    va_end(arguments);
    return false;
}

static struct field field_of(const struct reading *reading, enum column column)
{
    size_t place = reading->places[column];
    return place < reading->csv.fields.count ? reading->csv.fields.items[place]
                                             : (struct field){.text = slice_of("")};
}

static bool refuse_value(struct reading *reading, enum column column, const char *cause)
{
    struct slice text = field_of(reading, column).text;
    if (text.length == 0)
        return refuse(reading, "%s has no value", reading->headings[column]);
    refuse(reading, "%s ", reading->headings[column]);
    text_add_quoted(reading->error, text.data, text.length);
    text_add(reading->error, " %s", cause);
    return false;
}

static size_t find_heading(const struct csv_rows *csv, const char *heading, size_t from)
{
    for (size_t place = from; place < csv->fields.count; place++) {
        if (slice_is(csv->fields.items[place].text, heading))
            return place;
    }
    return ABSENT;
}

/* How many of the columns that are needed the row names. */
static size_t count_headings(const struct csv_rows *csv, const char *const *headings)
{
    size_t count = 0;
    for (enum column column = 0; column < COLUMN_ID; column++)
        count += find_heading(csv, headings[column], 0) != ABSENT;
    return count;
}

static const char *const *likelier_headings(const struct csv_rows *csv)
{
    return count_headings(csv, EXPORT_HEADINGS) > count_headings(csv, PACK_HEADINGS)
               ? EXPORT_HEADINGS
               : PACK_HEADINGS;
}

/* A row of a table rather than a title. */
static bool holds_numbers(const struct csv_rows *csv)
{
    size_t count = 0;
    uint64_t number;
    for (size_t place = 0; place < csv->fields.count; place++)
        count += parse_size(csv->fields.items[place].text, &number);
    return count >= COLUMN_ID;
}

static bool place_columns(struct reading *reading)
{
    const struct csv_rows *csv = &reading->csv;
    reading->headings = likelier_headings(csv);
    reading->width = csv_rows_filled(csv);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *heading = reading->headings[column];
        size_t place = reading->places[column] = find_heading(csv, heading, 0);
        if (place == ABSENT && column < COLUMN_ID)
            return refuse(reading, "no column is headed %s (expected %s)", heading,
                          EXPECTED_HEADINGS);
        if (place != ABSENT && find_heading(csv, heading, place + 1) != ABSENT)
            return refuse(reading, "two columns are headed %s (rename or remove one)", heading);
    }
    return true;
}

/* The headings are the first line that names most of the columns under some separator, which is
 * then the file's. Titles, comments and Excel's "sep=;" may stand above them, but no rows. */
static bool read_headings(struct reading *reading)
{
    struct csv_rows *csv = &reading->csv;
    bool is_row = false;
    while (!is_row && csv->rest.length != 0 && csv->next_line <= MOST_LINES_ABOVE_HEADINGS) {
        struct slice rest = csv->rest;
        size_t line = csv->next_line;
        for (const char *separator = ",;\t|"; *separator != '\0'; separator++) {
            csv->separator = *separator;
            if (csv_rows_next(csv) == NULL) {
                if (count_headings(csv, likelier_headings(csv)) >= 2)
                    return place_columns(reading);
                is_row |= holds_numbers(csv);
            }
            csv->rest = rest;
            csv->next_line = line;
        }
        csv_rows_skip_line(csv);
    }
    if (!is_row)
        csv->line = 1;
    return refuse(reading, "%s (expected %s)",
                  is_row ? "a row comes before any headings" : "no headings", EXPECTED_HEADINGS);
}

/* Spreadsheets and data frames write 4096 as "4096.0" or "4096,00". Three zeros could be
 * thousands, so they stay, and are refused. */
static struct slice without_zero_fraction(struct slice text)
{
    size_t end = text.length;
    while (end != 0 && text.data[end - 1] == '0')
        end--;
    size_t zeros = text.length - end;
    if (zeros != 0 && zeros != 3 && end != 0 && strchr(".,", text.data[end - 1]) != NULL)
        text.length = end - 1;
    return text;
}

/* Spreadsheets round what they show as "1.05E+06", so only a number with all its digits is read. */
static struct slice without_exponent(struct slice text, char digits[MOST_DIGITS])
{
    struct slice rest = text;
    struct slice whole = slice_split(&rest, ".,");
    struct slice fraction = slice_split(&rest, "eE");
    if (rest.length != 0 && rest.data[0] == '+')
        slice_split(&rest, "+");
    uint64_t exponent;
    if (!parse_count(rest, &exponent) || exponent != fraction.length ||
        whole.length + fraction.length > MOST_DIGITS)
        return text;
    memcpy(digits, whole.data, whole.length);
    memcpy(digits + whole.length, fraction.data, fraction.length);
    return (struct slice){digits, whole.length + fraction.length};
}

static struct slice number_in(const struct reading *reading, enum column column,
                              char digits[MOST_DIGITS])
{
    return without_exponent(without_zero_fraction(field_of(reading, column).text), digits);
}

static bool read_count(struct reading *reading, enum column column, uint64_t *count)
{
    char digits[MOST_DIGITS];
    return parse_count(number_in(reading, column, digits), count) ||
           refuse_value(reading, column, "is not a whole number from 0 to 2^64-1 in plain digits");
}

static bool read_size(struct reading *reading, enum column column, size_t *size)
{
    char digits[MOST_DIGITS];
    return parse_size(number_in(reading, column, digits), size) ||
           refuse_value(reading, column, "is not " PARSE_SIZE_HINT);
}

static bool read_id(struct reading *reading, const struct csv_input *input, struct field *id)
{
    *id = field_of(reading, COLUMN_ID);
    size_t earlier = intern_add(&reading->ids, id->text.data, id->text.length);
    if (id->text.length != 0 && earlier == input->rows.count)
        return true;
    refuse_value(reading, COLUMN_ID, "is already on line");
    if (id->text.length != 0)
        text_add(reading->error, " %zu", input->rows.items[earlier].line);
    return false;
}

/* "sum" is a fair name for a tensor, so its size must give it away too. */
static bool is_total(const struct reading *reading, const struct csv_input *input,
                     const struct input_row *row)
{
    return input->rows.count >= 2 && row->buffer.size == reading->total &&
           (slice_is(row->id.text, "total") || slice_is(row->id.text, "grand total") ||
            slice_is(row->id.text, "sum"));
}

static bool read_row(struct reading *reading, struct csv_input *input)
{
    size_t filled = csv_rows_filled(&reading->csv);
    if (filled > reading->width)
        return refuse(reading,
                      "%zu fields under %zu headings (quote a field that holds a separator)",
                      filled, reading->width);
    struct input_row row = {.line = reading->csv.line};
    tarn_pack_buffer *buffer = &row.buffer;
    if (!read_count(reading, COLUMN_LOWER, &buffer->lower) ||
        !read_count(reading, COLUMN_UPPER, &buffer->upper) ||
        !read_size(reading, COLUMN_SIZE, &buffer->size) ||
        (input->has_pids && !read_count(reading, COLUMN_PID, &row.pid)) ||
        (input->has_ids && !read_id(reading, input, &row.id)))
        return false;
    if (is_total(reading, input, &row))
        return refuse_value(reading, COLUMN_ID, "adds up the rows above (remove or rename it)");
    reading->total += buffer->size;
    if (buffer->upper < buffer->lower)
        return refuse(reading, "the buffer ends at %lu, before it starts at %lu", buffer->upper,
                      buffer->lower);
    if (field_of(reading, COLUMN_ALIGNMENT).text.length != 0 &&
        !read_size(reading, COLUMN_ALIGNMENT, &buffer->alignment))
        return false;
    buffer->alignment = max_size(buffer->alignment, 1);
    if (!is_power_of_two(buffer->alignment))
        return refuse_value(reading, COLUMN_ALIGNMENT, "is not a power of two");
    *ARRAY_PUSH(input->rows) = row;
    return true;
}

static bool read_rows(struct reading *reading, struct csv_input *input)
{
    input->has_ids = reading->places[COLUMN_ID] != ABSENT;
    input->has_pids = reading->places[COLUMN_PID] != ABSENT;
    input->has_alignments = reading->places[COLUMN_ALIGNMENT] != ABSENT;
    while (reading->csv.rest.length != 0) {
        const char *fault = csv_rows_next(&reading->csv);
        if (fault != NULL)
            return refuse(reading, "%s", fault);
        if (csv_rows_filled(&reading->csv) != 0 && !read_row(reading, input))
            return false;
    }
    return true;
}

bool csv_input_read(struct csv_input *input, struct slice text, const char *name,
                    struct text *error)
{
    struct reading reading = {
        .csv = {.rest = text, .next_line = 1, .line = 1}, .name = name, .error = error};
    if (memchr(text.data, '\0', text.length) != NULL)
        return refuse(&reading, "this is UTF-16, or not text (save it as CSV in UTF-8)");
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (text.length >= mark && memcmp(text.data, BYTE_ORDER_MARK, mark) == 0)
        reading.csv.rest = (struct slice){text.data + mark, text.length - mark};
    bool done = read_headings(&reading) && read_rows(&reading, input);
    intern_clear(&reading.ids);
    free(reading.csv.fields.items);
    return done;
}

static void write_id(struct field id, FILE *out)
{
    bool needs_quotes = false;
    for (size_t at = 0; at < id.text.length; at++)
        needs_quotes |= strchr(",\"\r\n", id.text.data[at]) != NULL;
    if (needs_quotes)
        fputc('"', out);
    for (size_t at = 0; at < id.text.length; at++) {
        if (id.text.data[at] == '"' && !id.quoted)
            fputc('"', out);
        fputc(id.text.data[at], out);
    }
    if (needs_quotes)
        fputc('"', out);
}

void csv_input_write(const struct csv_input *input, FILE *out)
{
    fprintf(out, EXPECTED_HEADINGS "%s,offset%s\n", input->has_alignments ? ",alignment" : "",
            input->has_pids ? ",pid" : "");
    for (size_t index = 0; index < input->rows.count; index++) {
        const struct input_row *row = &input->rows.items[index];
        if (input->has_ids)
            write_id(row->id, out);
        else
            fprintf(out, "%zu", index);
        fprintf(out, ",%lu,%lu,%zu", row->buffer.lower, row->buffer.upper, row->buffer.size);
        if (input->has_alignments)
            fprintf(out, ",%zu", row->buffer.alignment);
        fprintf(out, ",%zu", row->offset);
        if (input->has_pids)
            fprintf(out, ",%lu", row->pid);
        fputc('\n', out);
    }
}
