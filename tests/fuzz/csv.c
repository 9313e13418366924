/* Any text is refused in one line, or gives buffers that pack, and that can be written and read
 * back. */
#include "fuzz.h"
#include "plan/pack/csv_input.h"

#define STEPS 20000

static void pack_rows(struct sheet *sheet)
{
    size_t count = sheet->rows.count;
    tarn_pack_buffer *buffers = must_alloc(count + 1, sizeof *buffers);
    size_t *offsets = must_alloc(count + 1, sizeof *offsets);
    for (size_t at = 0; at < count; at++)
        buffers[at] = sheet->rows.items[at].buffer;
    tarn_pack_options options = TARN_PACK_OPTIONS_INIT;
    options.steps = STEPS;
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    tarn_status status = tarn_pack(buffers, count, &options, offsets, &result);
    REQUIRE(status == TARN_OK || status == TARN_ERROR_OVERFLOW);
    REQUIRE(result.peak <= result.bound && result.bound <= result.height);
    for (size_t at = 0; at < count; at++)
        sheet->rows.items[at].offset = offsets[at];
    free(offsets);
    free(buffers);
}

static void read_back(const struct sheet *sheet, struct text *error)
{
    char *written;
    size_t length;
    FILE *out = open_memstream(&written, &length);
    sheet_write(sheet, out);
    fclose(out);
    struct sheet again = {0};
    REQUIRE(sheet_read(&again, (struct slice){written, length}, "csv", error));
    REQUIRE(again.rows.count == sheet->rows.count);
    for (size_t at = 0; at < again.rows.count; at++) {
        const struct sheet_row *row = &sheet->rows.items[at];
        REQUIRE(memcmp(&again.rows.items[at].buffer, &row->buffer, sizeof row->buffer) == 0);
        REQUIRE(again.rows.items[at].pid == row->pid);
    }
    free(again.rows.items);
    free(written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char message[512];
    struct text error = TEXT_OVER(message);
    struct sheet sheet = {0};
    if (sheet_read(&sheet, (struct slice){(const char *)data, size}, "csv", &error)) {
        pack_rows(&sheet);
        read_back(&sheet, &error);
    } else {
        REQUIRE_ONE_LINE(error);
    }
    free(sheet.rows.items);
    return 0;
}
