/* What tarn doctor found, as text and as JSON. */
#include "output/writers.h"
#include "util/cells.h"
#include "util/json.h"
#include "util/terminal.h"

void print_doctor_text(const struct verdict *verdicts, size_t count)
{
    static const char *const LABELS[] = {"ok", "note", "FIX"};
    static const enum colour COLOURS[] = {COLOUR_GREEN, COLOUR_BOLD, COLOUR_RED};
    for (size_t index = 0; index < count; index++) {
        const struct verdict *verdict = &verdicts[index];
        set_colour(stdout, COLOURS[verdict->grade]);
        printf("%-6s", LABELS[verdict->grade]);
        set_colour(stdout, COLOUR_PLAIN);
        print_fitted(stdout, SIZE_MAX, "%s: %s", verdicts[index].name, verdict->found);
        if (verdict->advice != NULL)
            printf("      Next: %s\n", verdict->advice);
    }
}

void print_doctor_json(const struct verdict *verdicts, size_t count)
{
    static const char *const GRADES[] = {"ok", "note", "fix"};
    json_t *checks = json_array();
    for (size_t index = 0; index < count; index++) {
        json_t *check = json_object();
        set_key(check, "name", string_value(verdicts[index].name));
        set_key(check, "grade", string_value(GRADES[verdicts[index].grade]));
        set_key(check, "found", string_value(verdicts[index].found));
        set_key(check, "next", string_value(verdicts[index].advice));
        json_array_append_new(checks, check);
    }
    json_t *top = json_object();
    set_key(top, "checks", checks);
    print_value(top, stdout);
}
