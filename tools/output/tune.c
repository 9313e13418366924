/* The plan that tarn tune made, and what it found, in words. */
#include "output/writers.h"
#include "util/cells.h"
#include "util/log.h"

#define BAR_WIDTH 40

/* A footprint that rose by more than this fraction in the held-out cycles may rise again. */
#define NOTABLE_RISE 20

/* A gain of one huge page may be rounding. */
#define LEAST_GAIN (2 * MIB)

struct lines {
    FILE *out;
    const char *prefix;
};

#define LINE(lines, format, ...) \
    fprintf((lines)->out, "%s" format "\n", (lines)->prefix, __VA_ARGS__)

static void blank_line(const struct lines *lines)
{
    fprintf(lines->out, "%.1s\n", lines->prefix);
}

static void print_row(const struct lines *lines, const char *title, const struct counters *row)
{
    LINE(lines, "%-16s%12s%10s%10s", title, size_text(row->of[COUNTER_PEAK_FOOTPRINT_BYTES]).text,
         count_cell(row->of[COUNTER_GROWTHS]).text, count_cell(row->of[COUNTER_SPILLS]).text);
}

static void print_layout(const struct lines *lines, const struct tuning *tuning)
{
    const struct plan *plan = &tuning->plan;
    const uint64_t *of = tuning->after.of;
    if (tuning->layout == LAYOUT_SEQUENCE)
        LINE(lines,
             "It places a repeating sequence of %s allocations, and %s before it: %s of the bytes "
             "follow it.",
             count_cell(plan->cycle_length).text,
             count_cell(plan->step_count - plan->cycle_length).text,
             share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text);
    else if (tuning->layout == LAYOUT_LONG_LIVED)
        LINE(lines, "It keeps %s of long-lived buffers apart, and leaves the rest to best fit.",
             size_text(plan->height).text);
    else if (tuning->layout == LAYOUT_POOLS)
        LINE(lines, "It reserves buffers of %zu type%s, and leaves the rest to best fit.",
             plan->pool_count, plural(plan->pool_count, "s"));
    else if (plan->reserve != 0)
        LINE(lines, "%s", "It only sizes the reserve: no layout did better than best fit.");
}

static void print_gains(const struct lines *lines, const struct tune_result *result)
{
    const struct outcome *before = &result->tuning.unplanned;
    const struct outcome *after = &result->tuning.planned;
    uint64_t saved = outcome_rise(before, after) == 0 ? before->joint_peak - after->joint_peak : 0;
    const struct {
        uint64_t bytes, least;
        const char *what;
    } gains[] = {
        {saved, LEAST_GAIN + result->tuning.untouched, "less memory at the peak"},
        {excess(before->spilled_bytes, after->spilled_bytes), 0, "less spilled"},
        {after->warmed_bytes, LEAST_GAIN, "faulted in ahead of the buffers that use it"},
        {excess(before->released_bytes, after->released_bytes), LEAST_GAIN,
         "less given back between uses, over the whole recording"},
    };
    bool gains_any = false;
    for (size_t index = 0; index < COUNT_OF(gains); index++) {
        if (gains[index].bytes <= gains[index].least)
            continue;
        LINE(lines, "Gain: %s %s.", size_text(gains[index].bytes).text, gains[index].what);
        gains_any = true;
    }
    if (!gains_any)
        LINE(lines, "%s",
             use_misses(result->reserves.of) != 0
                 ? "It gains nothing for the buffers that come from malloc."
                 : "This plan gains nothing: run without it.");
}

static void print_costs(const struct lines *lines, const struct tuning *tuning)
{
    const char *together = tuning->containers > 1  ? " of a container"
                           : tuning->processes > 1 ? " of all processes together"
                                                   : "";
    uint64_t rise = outcome_rise(&tuning->unplanned, &tuning->planned);
    if (rise != 0)
        LINE(lines, "Cost: it raises the peak%s by %s.", together, size_text(rise).text);
    else if (!tuning->leaves_untouched)
        LINE(lines, "On the recorded requests it does not raise the peak%s.", together);
    if (tuning->declined.reserve != 0 && tuning->declined.rise != 0)
        LINE(lines, "It has no reserve: one of %s would raise the peak%s by %s.",
             size_text(tuning->declined.reserve).text, together,
             size_text(tuning->declined.rise).text);
    if (tuning->untouched >= MIB)
        LINE(lines, "Risk: it may add up to %s of RSS, in buffers that the run left untouched.",
             size_text(tuning->untouched).text);
    if (tuning->leaves_untouched)
        LINE(lines, "%s", "So the plan touches nothing in advance.");
}

static void print_check(const struct lines *lines, const struct tune_result *result)
{
    const struct tuning *tuning = &result->tuning;
    const struct check *check = &tuning->check;
    const uint64_t *of = check->counters.of;
    if (check->cycles == 0)
        return;
    LINE(lines, "Checked on the last %s of %s requests, which its layout did not learn from:",
         count_cell(check->cycles).text, count_cell(result->cycles).text);
    char followed[64] = "";
    if (tuning->layout == LAYOUT_SEQUENCE)
        snprintf(followed, sizeof followed, "%s of the bytes followed it, ",
                 share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text);
    LINE(lines, "%s%s spill%s, and the footprint %s%s.", followed,
         count_cell(of[COUNTER_SPILLS]).text, plural(of[COUNTER_SPILLS], "s"),
         check->footprint_rise != 0 ? "rose by " : "did not rise",
         check->footprint_rise != 0 ? size_text(check->footprint_rise).text : "");
    blank_line(lines);
}

static void print_point(const struct lines *lines, const struct curve *curve,
                        const struct curve_point *point)
{
    static const char BAR[BAR_WIDTH + 1] = "========================================";
    double share = (double)point->spilled_bytes / (double)max_size(curve->requested_bytes, 1);
    int length = (int)(share * BAR_WIDTH + 0.5);
    LINE(lines, "%10s%10s%8s%s%.*s%s", size_text(point->limit).text, count_cell(point->spills).text,
         share_cell(point->spilled_bytes, curve->requested_bytes).text, length != 0 ? "  " : "",
         length, BAR, point == &curve->knee ? "  the knee" : "");
}

static void print_curve(const struct lines *lines, const struct curve *curve)
{
    LINE(lines, "%10s%10s%8s%s", "limit", "spills", "bytes",
         curve->is_partial ? "  (over the start of the recording)" : "");
    uint64_t last = 0;
    for (size_t index = 2; index < CURVE_POINTS; index += 2) {
        const struct curve_point *point = &curve->points[index];
        if (last < curve->knee.limit && curve->knee.limit <= point->limit)
            print_point(lines, curve, &curve->knee);
        if (point->limit != curve->knee.limit && point->limit != last)
            print_point(lines, curve, point);
        last = point->limit;
    }
    LINE(lines, "%s",
         "Below the knee, more than 1% of the bytes spill and are faulted in each time.");
}

static void print_library_reserves(const struct lines *lines, const struct tune_result *result)
{
    const struct tuning *tuning = &result->tuning;
    const struct library_reserves *reserves = &result->reserves;
    const uint64_t *of = reserves->of;
    if (reserves->pools + reserves->workspaces != 0) {
        LINE(lines, "It has reserves for %zu pool%s and %zu workspace%s of the program's own.",
             reserves->pools, plural(reserves->pools, "s"), reserves->workspaces,
             plural(reserves->workspaces, "s"));
        LINE(lines, "As recorded, they had %s inline allocation%s, %s growth%s and %s spill%s.",
             count_cell(of[USE_INLINE]).text, plural(of[USE_INLINE], "s"),
             count_cell(of[USE_GROWTHS]).text, plural(of[USE_GROWTHS], "s"),
             count_cell(of[USE_SPILLS]).text, plural(of[USE_SPILLS], "s"));
    }
    if (reserves->pinned != 0)
        LINE(lines, "Cost: reserved types no longer share memory, which may raise the peak by %s.",
             size_text(reserves->pinned).text);
    if (reserves->passed_over != 0)
        LINE(lines, "%zu of the program's pools and workspaces can take no reserve from it.",
             reserves->passed_over);
    if (tuning->has_buffers && use_misses(of) != 0)
        LINE(lines, "%s",
             "Reserves change what comes from malloc: record under this plan, and tune again.");
}

static void print_routed(const struct lines *lines, const struct tune_result *result)
{
    const struct tuning *tuning = &result->tuning;
    if (tuning->containers > 1)
        LINE(lines, "Of %zu containers, the live bytes and the table by replay are sums.",
             tuning->containers);
    LINE(lines, "The plan matches %zu of %zu recorded process%s, with %s live at the peak.",
         tuning->matching, tuning->processes, plural(tuning->processes, "es"),
         size_text(tuning->after.of[COUNTER_PEAK_LIVE_BYTES]).text);
    print_layout(lines, tuning);
    blank_line(lines);
    LINE(lines, "%-16s%12s%10s%10s", "By replay", "footprint", "growths", "spills");
    print_row(lines, "without a plan", &tuning->before);
    print_row(lines, "with this plan", &tuning->after);
    if (tuning->processes > 1)
        LINE(lines, "%s hold at most %s at one time without it, and %s with it.",
             tuning->containers > 1 ? "One container's processes" : "All processes",
             size_text(tuning->unplanned.joint_peak).text,
             size_text(tuning->planned.joint_peak).text);
    blank_line(lines);
    print_gains(lines, result);
    print_costs(lines, tuning);
    blank_line(lines);
    print_check(lines, result);
    print_curve(lines, &tuning->curve);
    if (result->container.need == 0)
        return;
    blank_line(lines);
    LINE(lines, "A container limit of %lu MiB covers it: %s of RSS, and %d%% to spare.",
         result->container.limit / MIB, size_text(result->container.need).text,
         CONTAINER_HEADROOM_PERCENT);
    if (result->container.unshared_limit != 0)
        LINE(lines, CONTAINER_SHARING_NOTE, result->container.unshared_limit / MIB);
}

void explain_tuning(FILE *out, const char *prefix, const struct tune_result *result)
{
    const struct tuning *tuning = &result->tuning;
    const struct lines *lines = &(struct lines){out, prefix};
    if (tuning->has_buffers)
        print_routed(lines, result);
    else if (use_misses(result->reserves.of) != 0)
        LINE(lines, "%s", "There was no big buffer, so the plan places none.");
    else
        LINE(lines, "%s", "There was no big buffer, so the plan places none. It gains nothing.");
    if (result->reserves.pools + result->reserves.workspaces + result->reserves.passed_over != 0)
        blank_line(lines);
    print_library_reserves(lines, result);
}

void write_plan(FILE *out, const struct tune_result *result)
{
    static char lines[PLAN_MAX_SIZE];
    struct text text = TEXT_OVER(lines);
    plan_format(&result->tuning.plan, &text);
    plan_format_own(&result->tuning.plan, &text);
    plan_format_steps(&result->tuning.plan, &text);
    fputs(
        "# A plan for tarn run --plan. It is advice: an edit can cost speed, never correctness.\n",
        out);
    explain_tuning(out, "# ", result);
    fputc('\n', out);
    fputs(lines, out);
}

void log_doubts(const struct tune_result *result)
{
    const struct tuning *tuning = &result->tuning;
    if (!tuning->has_buffers)
        return;
    uint64_t rise = tuning->check.footprint_rise;
    if (tuning->check.cycles == 0)
        log_line(
            "the recording is too short to check the plan on: it has %lu request%s, and %d are "
            "needed; record more requests, or mark them",
            result->cycles, plural(result->cycles, "s"), TUNE_LEAST_CYCLES);
    else if (rise > max_size(tuning->plan.reserve, tuning->declined.reserve) / NOTABLE_RISE)
        log_line("the recording may be too short: its last requests needed %s more than the "
                 "earlier ones; "
                 "record until the largest request has come",
                 size_text(rise).text);
}
