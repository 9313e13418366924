/* Any text is refused in one line, or gives buffers that pack, and that can be written and read
 * back. */
#include "fuzz.h"
#include "plan/pack/csv_input.h"

#define STEPS 20000

static void pack_rows(struct csv_input *input)
{
    size_t count = input->rows.count;
    tarn_pack_buffer *buffers = must_alloc(count + 1, sizeof *buffers);
    size_t *offsets = must_alloc(count + 1, sizeof *offsets);
    for (size_t at = 0; at < count; at++)
        buffers[at] = input->rows.items[at].buffer;
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.steps = STEPS;
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    tarn_status status = tarn_pack(buffers, count, &options, offsets, &result);
    REQUIRE(status == TARN_OK || status == TARN_ERROR_OVERFLOW);
    REQUIRE(result.peak <= result.bound && result.bound <= result.height);
    for (size_t at = 0; at < count; at++)
        input->rows.items[at].offset = offsets[at];
    free(offsets);
    free(buffers);
}

static void read_back(const struct csv_input *input, struct text *error)
{
    char *written;
    size_t length;
    FILE *out = open_memstream(&written, &length);
    csv_input_write(input, out);
    fclose(out);
    struct csv_input reread = {0};
    REQUIRE(csv_input_read(&reread, (struct slice){written, length}, "csv", error));
    REQUIRE(reread.rows.count == input->rows.count);
    for (size_t at = 0; at < reread.rows.count; at++) {
        const struct input_row *row = &input->rows.items[at];
        REQUIRE(memcmp(&reread.rows.items[at].buffer, &row->buffer, sizeof row->buffer) == 0);
        REQUIRE(reread.rows.items[at].pid == row->pid);
    }
    free(reread.rows.items);
    free(written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char message[512];
    struct text error = TEXT_OVER(message);
    struct csv_input input = {0};
    if (csv_input_read(&input, (struct slice){(const char *)data, size}, "csv", &error)) {
        pack_rows(&input);
        read_back(&input, &error);
    } else {
        REQUIRE_ONE_LINE(error);
    }
    free(input.rows.items);
    return 0;
}
