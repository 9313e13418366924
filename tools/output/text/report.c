/* The report as one screen of text: findings, what the recording lacks, totals and tables. */
#include <limits.h>
#include <string.h>

#include "base/arith.h"
#include "findings/findings.h"
#include "model/sums.h"
#include "output/text/parts.h"
#include "output/writers.h"
#include "util/cells.h"
#include "util/files.h"
#include "util/terminal.h"
#include "util/words.h"

#define SCREEN_LINES 45
#define FINDING_LINES 15
#define OBJECT_LINES 16 /* beside other tables */
#define LABEL "%-10s"

struct screen {
    const struct model *model;
    FILE *out;
    size_t lines;
};

#define PRINT_LINE(screen, ...) \
    ((screen)->lines++, print_fitted((screen)->out, LINE_WIDTH, __VA_ARGS__))

static void print_headline(struct screen *screen, const struct findings *findings)
{
    if (findings->problems != 0) {
        set_colour(screen->out, COLOUR_RED);
        PRINT_LINE(screen, "%zu thing%s to fix.", findings->problems,
                   plural(findings->problems, "s"));
    } else if (findings_have(findings, FINDING_INCONCLUSIVE)) {
        PRINT_LINE(screen, "%s",
                   "No problem was found, but this recording cannot rule out a leak.");
    } else {
        set_colour(screen->out, COLOUR_GREEN);
        PRINT_LINE(screen, "%s", "There is nothing to fix.");
    }
    set_colour(screen->out, COLOUR_PLAIN);
}

/* The text goes on in the next line. A single word is cut only if it passes `longest`. */
static void print_wrapped(struct screen *screen, const char *lead, const char *text, size_t longest)
{
    for (size_t room = LINE_WIDTH - strlen(lead); *text != '\0';
         lead = "  ", room = LINE_WIDTH - 2) {
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
        size_t length =
            space != NULL ? (size_t)(space - text) : strcspn(text, strlen(text) > room ? " " : "");
        print_fitted(screen->out, longest, "%s%.*s", lead, (int)length, text);
        screen->lines++;
        text += length + (text[length] == ' ');
    }
}

/* Every finding gets its summary while there is room. Problems and doubts then get their evidence
 * and their next step, and the rest their evidence. */
static void print_findings(struct screen *screen)
{
    struct findings findings = findings_of(screen->model);
    size_t count = findings.all.count;
    size_t shown = count <= FINDING_LINES - 2 ? count : FINDING_LINES - 3;
    print_headline(screen, &findings);
    for (size_t index = 0; index < shown; index++) {
        const struct finding *finding = &findings.all.items[index];
        bool has_step = finding->is_problem || finding->kind == FINDING_INCONCLUSIVE;
        set_colour(screen->out, finding->is_problem ? COLOUR_BOLD : COLOUR_PLAIN);
        PRINT_LINE(screen, "%c %s",
                   finding->is_problem ? '!'
                   : has_step          ? '?'
                                       : '-',
                   finding->summary);
        set_colour(screen->out, COLOUR_PLAIN);
        if (screen->lines + (shown - index) + has_step > FINDING_LINES)
            continue;
        print_wrapped(screen, "  ", finding->evidence, LINE_WIDTH);
        if (has_step)
            print_wrapped(screen, "  Next: ", finding->next, SIZE_MAX);
    }
    if (shown < count)
        PRINT_LINE(screen, "  The JSON lists %zu more.", count - shown);
    PRINT_LINE(screen, "%s", "");
    findings_free(&findings);
}

static void print_heading(struct screen *screen, const struct process *process)
{
    static const char *const ENDINGS[] = {
        [ENDING_UNKNOWN] = "ended by a signal or _exit, or still running",
        [ENDING_EXIT] = "exited",
        [ENDING_EXEC] = "went on to another program",
    };
    char command[PATH_MAX];
    struct text text = TEXT_OVER(command);
    text_add(&text, "%s", process->command.count ? path_name(process->command.items[0]) : "?");
    for (size_t word = 1; word < process->command.count; word++)
        text_add(&text, " %s", title_word(process->command.items[word], word));
    PRINT_LINE(screen, LABEL "%s", "Command", command);
    PRINT_LINE(screen, LABEL "pid %u, %s recorded, %s", "Process", process->header.pid,
               time_cell(excess(process->last_time, process->first_time)).text,
               ENDINGS[process->ending]);
    size_t count = screen->model->processes.count;
    if (count > 1)
        PRINT_LINE(screen,
                   LABEL "the largest of %zu, with a peak of %s; all figures below are sums", "",
                   count, size_text(process->counters.of[COUNTER_PEAK_LIVE_BYTES]).text);
}

static void print_adapters(struct screen *screen, const struct process *process)
{
    for (size_t index = 0, shown = 0; index < process->adapters.count && shown < 2; index++) {
        const struct adapter *adapter = &process->adapters.items[index];
        if (adapter->active)
            continue;
        shown++;
        PRINT_LINE(screen, LABEL "the %s adapter is off: %s", "Note", adapter->name, adapter->note);
    }
}

static void print_notes(struct screen *screen)
{
    static const struct {
        enum recording_flag flag;
        const char *note;
    } NOTES[] = {
        {RECORDING_OBSERVED, "buffers were left to the next allocator (--observe)"},
        {RECORDING_ATTACHED, "what was allocated before the recording (--pid) has no lines"},
        {RECORDING_GUARDED, "buffers had guard pages (--guard), so the footprint says little"},
        {RECORDING_CUT_SHORT, "the recorder gave up early, as on a full disk; the program ran on"},
        {RECORDING_ONLY_BUFFERS, "small blocks and mappings did not fit in the window (--window)"},
        {RECORDING_NO_STACKS, "stacks were not recorded: libunwind could not be loaded"},
        {RECORDING_OVERFLOWED, "the recorder reached its limit of stacks, modules or types"},
    };
    const struct model *model = screen->model;
    size_t damaged = model_count_damaged(model);
    const struct process *example = NULL;
    bool has_gaps = false;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        has_gaps |= process->has_gaps;
        example = example == NULL && process->damage != NULL ? process : example;
    }
    if (example != NULL)
        PRINT_LINE(screen, LABEL "%s%s: %s", "Note", path_name(example->file),
                   damaged > 1 ? ", among others" : "", example->damage);
    if (model->skipped_files != 0)
        PRINT_LINE(screen, LABEL "%zu file%s could not be read", "Note", model->skipped_files,
                   plural(model->skipped_files, "s"));
    if (has_gaps)
        PRINT_LINE(screen, LABEL "%s", "Note",
                   "only part of the run was recorded, with the buffers that were live then");
    for (size_t index = 0; index < COUNT_OF(NOTES); index++)
        if (model_count_flagged(model, NOTES[index].flag) != 0)
            PRINT_LINE(screen, LABEL "%s", "Note", NOTES[index].note);
}

static void print_routes(struct screen *screen)
{
    const struct model *model = screen->model;
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    for (size_t route = 0; route < ROUTE_COUNT; route++) {
        uint64_t count = model->counters.of[COUNTER_POOL_HITS + route];
        text_add(&text, "%s%s %s%s", route != 0 ? ", " : "", count_cell(count).text,
                 ROUTE_NAMES[route], plural(count, "s"));
        if (count != 0)
            text_add(&text, " (%s)", size_text(model->route_bytes[route]).text);
        if (route == ROUTE_WORKSPACE_HIT) {
            PRINT_LINE(screen, LABEL "%s,", "Served", line);
            text = TEXT_OVER(line);
        }
    }
    PRINT_LINE(screen, LABEL "%s", "", line + sizeof ", " - 1);
}

/* A plan that only sizes the reserve works though no get follows a step. */
static void print_plan(struct screen *screen)
{
    const struct model *model = screen->model;
    const struct process *largest = model_largest(model);
    if (!largest->plan.exists)
        return;
    size_t count = model->processes.count;
    size_t matched = 0;
    for (size_t index = 0; index < count; index++)
        matched += model->processes.items[index].plan.matched;
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    text_add(&text, "matched %zu of %zu process%s", matched, count, plural(count, "es"));
    const uint64_t *of = model->counters.of;
    if (of[COUNTER_PLANNED_GETS] != 0 || largest->plan.expect != 0)
        text_add(&text, "; %s allocation%s and %s of the bytes followed its steps",
                 count_cell(of[COUNTER_PLANNED_GETS]).text, plural(of[COUNTER_PLANNED_GETS], "s"),
                 share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text);
    PRINT_LINE(screen, LABEL "%s", "Plan", line);
}

static void print_releases(struct screen *screen)
{
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    for (size_t cause = 0; cause <= RELEASE_OTHER; cause++) {
        const struct releases *releases = &screen->model->releases[cause];
        if (releases->count != 0)
            text_add(&text, "%s%s by %s", text.length != 0 ? ", " : "",
                     size_text(releases->bytes).text, RELEASE_CAUSE_NAMES[cause]);
    }
    if (text.length != 0)
        PRINT_LINE(screen, LABEL "%s", "Released", line);
}

static void print_cycles(struct screen *screen)
{
    static const char *const SOURCES[] = {
        [CYCLES_BY_REPETITION] = "found by repetition", [CYCLES_BY_CALLS] = "calls of the model",
        [CYCLES_BY_ADAPTER] = "calls of the runtime",   [CYCLES_BY_SERVER] = "over HTTP",
        [CYCLES_BY_MARKS] = "marked by the program",
    };
    struct cycles cycles =
        cycles_sum(screen->model->processes.items, screen->model->processes.count);
    if (cycles.count == 0)
        return;
    if (cycles.is_doubtful) {
        PRINT_LINE(
            screen, LABEL "%s", "Requests",
            "not counted: what repeats may not be requests. Put @tarn.cycle() on the handler");
        return;
    }
    const uint64_t *loading = cycles.phases[PHASE_LOADING].of;
    PRINT_LINE(screen, LABEL "%s %s: loading allocated %s, and %s to warm up %s", "Requests",
               count_cell(cycles.count).text, SOURCES[cycles.source],
               size_text(loading[STAT_REQUESTED_BYTES]).text, count_cell(cycles.warm_up).text,
               size_text(cycles.phases[PHASE_WARM_UP].of[STAT_REQUESTED_BYTES]).text);
    const uint64_t *steady = cycles.phases[PHASE_STEADY].of;
    uint64_t count = steady[STAT_CYCLES];
    if (count == 0)
        return;
    uint64_t gets = (steady[STAT_GETS] + count / 2) / count;
    PRINT_LINE(screen, LABEL "%s steady, each %s with %s allocation%s of %s; %s growth%s in all",
               "", count_cell(count).text, time_cell(steady[STAT_DURATION] / count).text,
               count_cell(gets).text, plural(gets, "s"),
               size_text(steady[STAT_REQUESTED_BYTES] / count).text,
               count_cell(steady[STAT_GROWTHS]).text, plural(steady[STAT_GROWTHS], "s"));
}

static void print_typed(struct screen *screen)
{
    uint64_t typed = model_typed_bytes(screen->model);
    uint64_t scratch = model_scratch_bytes(screen->model);
    uint64_t requested = screen->model->counters.of[COUNTER_REQUESTED_BYTES];
    if (typed != 0 && scratch != 0)
        PRINT_LINE(screen, LABEL "%s of the bytes, not counting %s of oneDNN's scratch memory",
                   "Typed", share_cell(typed, requested - scratch).text, size_text(scratch).text);
    else if (typed != 0)
        PRINT_LINE(screen, LABEL "%s of the bytes", "Typed", share_cell(typed, requested).text);
}

static void print_totals(struct screen *screen, bool routed)
{
    const uint64_t *of = screen->model->counters.of;
    uint64_t peak = of[COUNTER_PEAK_LIVE_BYTES];
    uint64_t footprint = of[COUNTER_PEAK_FOOTPRINT_BYTES];
    if (routed && peak != 0)
        PRINT_LINE(screen, LABEL "%s of big buffers in use, in a footprint of %s (%.2f times)",
                   "Peak", size_text(peak).text, size_text(footprint).text,
                   (double)footprint / (double)peak);
    else
        PRINT_LINE(screen, LABEL "%s of big buffers in use", "Peak", size_text(peak).text);
    PRINT_LINE(screen, LABEL "%s allocation%s of %s in all, %s free%s, %s never freed", "Traffic",
               count_cell(of[COUNTER_GETS]).text, plural(of[COUNTER_GETS], "s"),
               size_text(of[COUNTER_REQUESTED_BYTES]).text, count_cell(of[COUNTER_RECLAIMS]).text,
               plural(of[COUNTER_RECLAIMS], "s"), size_text(of[COUNTER_LIVE_BYTES]).text);
    if (routed)
        print_routes(screen);
    print_plan(screen);
    print_releases(screen);
    print_typed(screen);
    print_cycles(screen);
}

void report_write_text(const struct model *model, FILE *out)
{
    struct screen screen = {model, out, 0};
    const struct process *largest = model_largest(model);
    size_t count = model->processes.count;
    print_findings(&screen);
    screen.lines += print_devices(model, out);
    screen.lines += print_account(&model->account, out);
    print_heading(&screen, largest);
    print_notes(&screen);
    print_adapters(&screen, largest);
    if (model->counters.of[COUNTER_PEAK_LIVE_BYTES] != 0) {
        print_totals(&screen, model_count_flagged(model, RECORDING_OBSERVED) != count);
        screen.lines += print_domains(model, out, excess(SCREEN_LINES, screen.lines) / 2);
        screen.lines += print_objects(&model->objects, out,
                                      min_size(OBJECT_LINES, excess(SCREEN_LINES, screen.lines)));
        print_tables(model, out, excess(SCREEN_LINES, screen.lines),
                     model_count_flagged(model, RECORDING_OBSERVED | RECORDING_GUARDED) != count);
        return;
    }
    if (model->domains.all.count != 0) {
        size_t room = excess(SCREEN_LINES, screen.lines);
        screen.lines += print_domains(model, out, model->objects.all.count != 0 ? room / 2 : room);
    } else if (largest->threshold != 0 && largest->last_time != largest->first_time) {
        PRINT_LINE(&screen, "No buffer of %s or more was recorded (--threshold sets that size).",
                   size_text(largest->threshold).text);
    } else {
        /* A process that is paused from its start writes its snapshot, and no event. */
        PRINT_LINE(&screen, "%s",
                   "No buffer was recorded (--paused waits for tarn start; --threshold sets the "
                   "least size).");
    }
    print_objects(&model->objects, out, excess(SCREEN_LINES, screen.lines));
}
