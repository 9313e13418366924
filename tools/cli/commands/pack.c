/* tarn pack: gives the buffers of a CSV file their offsets in one block. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "plan/pack/packing.h"

#define SECONDS_FOR_LOWEST 4
#define SECONDS_FOR_CAPACITY 30
#define READ_SIZE (64 * KIB)

enum {
    FLAG_CAPACITY,
    FLAG_TIMEOUT,
    FLAG_STEPS,
    FLAG_OUTPUT
};

static bool read_options(const char *const *flags, tarn_pack_options *options)
{
    const char *steps = flags[FLAG_STEPS];
    const char *timeout = flags[FLAG_TIMEOUT];
    options->steps = TARN_PACK_ANY_STEPS;
    if (steps == NULL)
        options->timeout_ns = NS_PER_SECOND * (flags[FLAG_CAPACITY] != NULL ? SECONDS_FOR_CAPACITY
                                                                            : SECONDS_FOR_LOWEST);
    if (!flag_count("steps", steps, &options->steps))
        return false;
    if (timeout != NULL && !parse_seconds(slice_of(timeout), &options->timeout_ns)) {
        log_line("--timeout: \"%s\" is not a number of seconds (examples: 30, 0.5)", timeout);
        return false;
    }
    if (timeout != NULL && options->timeout_ns == 0)
        options->timeout_ns = 1;
    return flag_size("capacity", flags[FLAG_CAPACITY], &options->capacity);
}

/* Returns the text, to be freed, or NULL after logging why. It stops soon after a NUL, which no
 * CSV file holds, so that a large binary file is not read in vain. */
static char *read_text(const char *path, size_t *length)
{
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    ARRAY(char) text = {0};
    *length = 0;
    for (bool more = in != NULL; more;) {
        ARRAY_EXTEND(text, *length + READ_SIZE);
        size_t count = fread(text.items + *length, 1, READ_SIZE, in);
        more = count == READ_SIZE && memchr(text.items + *length, '\0', count) == NULL;
        *length += count;
    }
    if (in == NULL || ferror(in) != 0) {
        log_line("cannot read %s: %s%s", path, strerror(errno),
                 errno == EISDIR ? " (tarn export --format csv lists a recording's buffers)" : "");
        free(text.items);
        text.items = NULL;
    }
    if (in != NULL)
        fclose(in);
    return text.items;
}

static int write_offsets(const struct csv_input *input, const char *path)
{
    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    csv_input_write(input, out);
    return output_close(out, path);
}

static int pack(const struct arguments *arguments)
{
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    if (!read_options(arguments->flags, &options))
        return STATUS_USAGE;
    const char *path = arguments->operands[0];
    const char *name = strcmp(path, "-") == 0 ? "stdin" : path;
    const char *output = arguments->flags[FLAG_OUTPUT];
    size_t length;
    char *text = read_text(path, &length);
    if (text == NULL)
        return STATUS_FAILED;
    struct csv_input input = {0};
    char message[PATH_MAX + 256];
    struct text error = TEXT_OVER(message);
    int status = STATUS_FAILED;
    if (!csv_input_read(&input, (struct slice){text, length}, name, &error))
        log_line("%s", message);
    else if (output_is_possible(output) && packing_run(&input, name, options))
        status = write_offsets(&input, output);
    free(input.rows.items);
    free(text);
    return status;
}

const struct command PACK_COMMAND = {
    .name = "pack",
    .summary = "give buffers with known lifetimes their offsets in one low block",
    .usage = "FILE.csv [--capacity SIZE] [--timeout SECONDS] [-o FILE.csv]",
    .description =
        "Reads the columns id,lower,upper,size (a buffer lives from lower until just before\n"
        "upper), or the CSV of tarn export; - is stdin. Writes them with an offset column, and\n"
        "tells the height and its gap to the lower bound on stderr. If nothing fits the capacity\n"
        "it writes nothing, says whether no fit exists or time ran out, and ends with status 1.\n",
    .example = "  tarn pack buffers.csv --capacity 1M -o offsets.csv\n"
               "  tarn export rec --format csv | tarn pack - >offsets.csv\n",
    .flags =
        {
            [FLAG_CAPACITY] = {"capacity", "SIZE", "stop at the first packing that fits in this"},
            [FLAG_TIMEOUT] = {"timeout", "SECONDS", "stop after this (4, or 30 with a capacity)"},
            [FLAG_STEPS] = {"steps", "N", "stop after this much search instead, repeatably"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .operand = "a CSV file",
    .max_operands = 1,
    .main = pack,
};
