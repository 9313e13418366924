/* tarn doctor: checks what tarn depends on, and says what to change. */
#include "doctor/doctor.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "cli/output.h"
#include "commands/commands.h"
#include "util/cells.h"
#include "util/terminal.h"
#include "util/values.h"

enum {
    FLAG_FORMAT,
    FLAG_ROOT
};

static const struct {
    const char *name;
    doctor_check *run;
} CHECKS[] = {
    {"interposer", check_interposer}, {"libunwind", check_unwinder},
    {"preloads", check_preloads},     {"huge pages", check_huge_pages},
    {"overcommit", check_overcommit}, {"address limit", check_address_limit},
    {"cgroup", check_cgroup},
};

static void print_text(const struct verdict *verdicts)
{
    static const char *const LABELS[] = {"ok", "note", "FIX"};
    static const enum colour COLOURS[] = {COLOUR_GREEN, COLOUR_BOLD, COLOUR_RED};
    for (size_t index = 0; index < COUNT_OF(CHECKS); index++) {
        const struct verdict *verdict = &verdicts[index];
        set_colour(stdout, COLOURS[verdict->grade]);
        printf("%-6s", LABELS[verdict->grade]);
        set_colour(stdout, COLOUR_PLAIN);
        print_fitted(stdout, SIZE_MAX, "%s: %s", CHECKS[index].name, verdict->found);
        if (verdict->advice != NULL)
            printf("      Next: %s\n", verdict->advice);
    }
}

static void print_json(const struct verdict *verdicts)
{
    static const char *const GRADES[] = {"ok", "note", "fix"};
    json_t *checks = json_array();
    for (size_t index = 0; index < COUNT_OF(CHECKS); index++) {
        json_t *check = json_object();
        set_key(check, "name", string_value(CHECKS[index].name));
        set_key(check, "grade", string_value(GRADES[verdicts[index].grade]));
        set_key(check, "found", string_value(verdicts[index].found));
        set_key(check, "next", string_value(verdicts[index].advice));
        json_array_append_new(checks, check);
    }
    json_t *top = json_object();
    set_key(top, "checks", checks);
    print_value(top, stdout);
}

static int doctor(const struct arguments *arguments)
{
    const char *root = arguments->flags[FLAG_ROOT] != NULL ? arguments->flags[FLAG_ROOT] : "";
    if (!is_open_folder("--root", arguments->flags[FLAG_ROOT]))
        return STATUS_FAILED;
    struct verdict verdicts[COUNT_OF(CHECKS)];
    for (size_t index = 0; index < COUNT_OF(CHECKS); index++)
        verdicts[index] = CHECKS[index].run(root);

    if (flag_is(arguments, FLAG_FORMAT, "json"))
        print_json(verdicts);
    else
        print_text(verdicts);
    int status = output_close(stdout, NULL);
    for (size_t index = 0; index < COUNT_OF(CHECKS); index++) {
        if (verdicts[index].grade == GRADE_FIX)
            status = STATUS_FAILED;
        free(verdicts[index].found);
        free(verdicts[index].advice);
    }
    return status;
}

const struct command DOCTOR_COMMAND = {
    .name = "doctor",
    .summary = "check this machine, and say what to change",
    .usage = "[--format text|json] [--root DIR]",
    .description =
        "Checks the interposer, libunwind, other preloads, huge pages, overcommit and the\n"
        "memory limits. Run it where the program will run, such as in its container.\n"
        "It changes nothing, and exits with 1 if a line says FIX.\n",
    .example = "  tarn doctor\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json", "the kind of output (text)"},
            [FLAG_ROOT] = {"root", "DIR", "read /proc, /sys and /etc under this folder"},
        },
    .main = doctor,
};
