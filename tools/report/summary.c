#include "report/summary.h"

#include <limits.h>

#include "base/arith.h"
#include "report/layout.h"
#include "report/tables.h"
#include "util/files.h"

#define SCREEN_LINES 45
#define LABEL "%-10s"

struct page {
    const struct analysis *analysis;
    FILE *out;
    size_t lines;
};

#define PRINT_LINE(page, ...) ((page)->lines++, print_fitted((page)->out, LINE_WIDTH, __VA_ARGS__))

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

/* A launcher script is rarely what the reader came for. */
static const struct process *largest_process(const struct analysis *analysis)
{
    const struct process *largest = analysis->processes.items;
    for (size_t index = 1; index < analysis->processes.count; index++) {
        const struct process *process = &analysis->processes.items[index];
        if (process->counters.of[COUNTER_PEAK_LIVE_BYTES] >
            largest->counters.of[COUNTER_PEAK_LIVE_BYTES])
            largest = process;
    }
    return largest;
}

static void print_heading(struct page *page, const struct process *process)
{
    static const char *const ENDINGS[] = {
        [ENDING_UNKNOWN] = "did not call exit (killed, _exit, or still running)",
        [ENDING_EXIT] = "exited",
        [ENDING_EXEC] = "went on to another program",
    };
    char command[PATH_MAX];
    struct text text = TEXT_OVER(command);
    text_add(&text, "%s", process->command.count ? path_name(process->command.items[0]) : "?");
    for (size_t word = 1; word < process->command.count; word++)
        text_add(&text, " %s", process->command.items[word]);
    PRINT_LINE(page, LABEL "%s", "Command", command);
    PRINT_LINE(page, LABEL "pid %u, %s recorded, %s", "Process", process->header.pid,
               time_cell(excess(process->last_time, process->first_time)).text,
               ENDINGS[process->ending]);
    size_t count = page->analysis->processes.count;
    if (count > 1)
        PRINT_LINE(page, LABEL "the largest of %zu, with a peak of %s; all figures below are sums",
                   "", count, size_text(process->counters.of[COUNTER_PEAK_LIVE_BYTES]).text);
}

static void print_notes(struct page *page)
{
    static const struct {
        enum recording_flag flag;
        const char *note;
    } NOTES[] = {
        {RECORDING_OBSERVED, "buffers were left to the next allocator (--observe)"},
        {RECORDING_GUARDED,
         "buffers had guard pages (--guard), so routes and footprint say little"},
        {RECORDING_CUT_SHORT, "the recorder gave up early, as on a full disk; the program ran on"},
        {RECORDING_NO_STACKS, "stacks were not recorded: libunwind could not be loaded"},
        {RECORDING_OVERFLOWED, "the recorder reached its limit of stacks, modules or types"},
    };
    const struct analysis *analysis = page->analysis;
    size_t damaged = analysis_count_damaged(analysis);
    const struct process *example = NULL;
    bool has_gaps = false;
    for (size_t index = 0; index < analysis->processes.count; index++) {
        const struct process *process = &analysis->processes.items[index];
        has_gaps |= process->has_gaps;
        example = example == NULL && process->damage != NULL ? process : example;
    }
    if (example != NULL)
        PRINT_LINE(page, LABEL "%s%s: %s", "Note", path_name(example->file),
                   damaged > 1 ? ", among others" : "", example->damage);
    if (analysis->skipped_files != 0)
        PRINT_LINE(page, LABEL "%zu file%s could not be read", "Note", analysis->skipped_files,
                   plural(analysis->skipped_files, "s"));
    if (has_gaps)
        PRINT_LINE(page, LABEL "%s", "Note",
                   "only part of the run was recorded, with the buffers that were live then");
    for (size_t index = 0; index < COUNT_OF(NOTES); index++)
        if (analysis_count_flagged(analysis, NOTES[index].flag) != 0)
            PRINT_LINE(page, LABEL "%s", "Note", NOTES[index].note);
}

static void print_routes(struct page *page)
{
    static const char *const ROUTES[ROUTE_COUNT] = {"pool hit", "workspace hit", "growth", "spill"};
    const struct analysis *analysis = page->analysis;
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    for (size_t route = 0; route < ROUTE_COUNT; route++) {
        uint64_t count = analysis->counters.of[COUNTER_POOL_HITS + route];
        text_add(&text, "%s%s %s%s", route != 0 ? ", " : "", count_cell(count).text, ROUTES[route],
                 plural(count, "s"));
        if (count != 0)
            text_add(&text, " (%s)", size_text(analysis->route_bytes[route]).text);
        if (route == ROUTE_WORKSPACE_HIT) {
            PRINT_LINE(page, LABEL "%s,", "Routes", line);
            text = TEXT_OVER(line);
        }
    }
    PRINT_LINE(page, LABEL "%s", "", line + sizeof ", " - 1);
}

static void print_releases(struct page *page)
{
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    for (size_t cause = 0; cause <= RELEASE_OTHER; cause++) {
        const struct releases *releases = &page->analysis->releases[cause];
        if (releases->count != 0)
            text_add(&text, "%s%s by %s", text.length != 0 ? ", " : "",
                     size_text(releases->bytes).text, RELEASE_CAUSE_NAMES[cause]);
    }
    if (text.length != 0)
        PRINT_LINE(page, LABEL "%s", "Released", line);
}

static void print_totals(struct page *page, bool routed)
{
    const uint64_t *of = page->analysis->counters.of;
    uint64_t peak = of[COUNTER_PEAK_LIVE_BYTES];
    uint64_t footprint = of[COUNTER_PEAK_FOOTPRINT_BYTES];
    if (routed && peak != 0)
        PRINT_LINE(page, LABEL "%s live, in a footprint of %s (%.2f times)", "Peak",
                   size_text(peak).text, size_text(footprint).text,
                   (double)footprint / (double)peak);
    else
        PRINT_LINE(page, LABEL "%s live", "Peak", size_text(peak).text);
    PRINT_LINE(page, LABEL "%s get%s of %s in all, %s reclaim%s, %s never freed", "Traffic",
               count_cell(of[COUNTER_GETS]).text, plural(of[COUNTER_GETS], "s"),
               size_text(of[COUNTER_REQUESTED_BYTES]).text, count_cell(of[COUNTER_RECLAIMS]).text,
               plural(of[COUNTER_RECLAIMS], "s"), size_text(of[COUNTER_LIVE_BYTES]).text);
    if (routed)
        print_routes(page);
    print_releases(page);
}

void report_write_text(const struct analysis *analysis, FILE *out)
{
    struct page page = {analysis, out, 0};
    const struct process *largest = largest_process(analysis);
    size_t count = analysis->processes.count;
    print_heading(&page, largest);
    print_notes(&page);
    if (analysis->counters.of[COUNTER_PEAK_LIVE_BYTES] != 0) {
        print_totals(&page, analysis_count_flagged(analysis, RECORDING_OBSERVED) != count);
        print_tables(analysis, out, excess(SCREEN_LINES, page.lines),
                     analysis_count_flagged(analysis, RECORDING_OBSERVED | RECORDING_GUARDED) !=
                         count);
    } else if (largest->threshold != 0) {
        PRINT_LINE(&page, "No buffer of %s or more was recorded (--threshold sets that size).",
                   size_text(largest->threshold).text);
    } else {
        PRINT_LINE(&page, "%s", "No buffer was recorded (--paused waits for tarn start).");
    }
}
