#include "plan/pack/packing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "util/cells.h"
#include "util/log.h"

static int by_process(const void *a, const void *b)
{
    const struct input_row *left = *(struct input_row *const *)a;
    const struct input_row *right = *(struct input_row *const *)b;
    if (left->pid != right->pid)
        return left->pid < right->pid ? -1 : 1;
    return (left > right) - (left < right);
}

static void log_height(const char *subject, size_t count, const tarn_pack_result *result)
{
    size_t gap = result->height - result->bound;
    log_line("%s: %zu buffer%s, height %zu (%s), lower bound %zu, gap %zu (%.2f%%)%s", subject,
             count, plural(count, "s"), result->height, size_text(result->height).text,
             result->bound, gap, gap == 0 ? 0 : 100 * (double)gap / (double)result->bound,
             gap == 0 ? ": optimal" : "");
}

static void log_no_fit(const char *subject, size_t capacity, const tarn_pack_result *result)
{
    if (result->peak > capacity)
        log_line("%s: no fit exists in %zu bytes: %zu are live at the peak", subject, capacity,
                 result->peak);
    else if (result->bound > capacity)
        log_line(
            "%s: no fit exists in %zu bytes: the peak is %zu, but every packing needs at least %zu",
            subject, capacity, result->peak, result->bound);
    else
        log_line("%s: %s ran out before a fit in %zu bytes was found: height %zu, lower bound %zu "
                 "(raise %s)",
                 subject, result->timed_out ? "time" : "the steps", capacity, result->height,
                 result->bound, result->timed_out ? "--timeout" : "--steps");
}

static bool pack_rows(struct input_row **rows, size_t count, const char *subject,
                      const tarn_pack_options *options)
{
    tarn_pack_buffer *buffers = must_alloc(count + 1, sizeof *buffers);
    size_t *offsets = must_alloc(count + 1, sizeof *offsets);
    for (size_t at = 0; at < count; at++)
        buffers[at] = rows[at]->buffer;
    tarn_pack_result result = TARN_PACK_RESULT_INIT;
    tarn_status status = tarn_pack(buffers, count, options, offsets, &result);
    for (size_t at = 0; at < count; at++)
        rows[at]->offset = offsets[at];
    free(offsets);
    free(buffers);
    if (status == TARN_ERROR_OVERFLOW)
        log_line("%s: the sizes add up to more than 2^60 bytes", subject);
    else if (status != TARN_OK)
        log_line("%s: cannot pack: %s", subject, tarn_status_text(status));
    else if (result.height > options->capacity)
        log_no_fit(subject, options->capacity, &result);
    else
        log_height(subject, count, &result);
    return status == TARN_OK && result.height <= options->capacity;
}

bool packing_run(struct csv_input *input, const char *name, tarn_pack_options options)
{
    size_t count = input->rows.count;
    struct input_row **rows = must_alloc(count + 1, sizeof(struct input_row *));
    for (size_t at = 0; at < count; at++)
        rows[at] = &input->rows.items[at];
    qsort(rows, count, sizeof(struct input_row *), by_process);
    uint64_t deadline = clock_now() + options.timeout_ns;
    bool fits = true;
    size_t start = 0;
    do {
        size_t end = start;
        while (end < count && rows[end]->pid == rows[start]->pid)
            end++;
        /* The time that is left is shared by the number of rows. */
        if (options.timeout_ns != 0 && count != 0) {
            double share = (double)(end - start) / (double)(count - start);
            options.timeout_ns = 1 + (uint64_t)(share * (double)excess(deadline, clock_now()));
        }
        char *subject = end - start == count ? must_format("%s", name)
                                             : must_format("%s, pid %lu", name, rows[start]->pid);
        fits = pack_rows(rows + start, end - start, subject, &options);
        free(subject);
        start = end;
    } while (fits && start < count);
    free(rows);
    return fits;
}
