/* tarn doctor: checks what tarn depends on, and says what to change. */
#include <stdlib.h>

#include "base/arith.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "output/writers.h"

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

static int doctor(const struct arguments *arguments)
{
    const char *root = arguments->flags[FLAG_ROOT] != NULL ? arguments->flags[FLAG_ROOT] : "";
    if (!is_open_folder("--root", arguments->flags[FLAG_ROOT]))
        return STATUS_FAILED;
    struct verdict verdicts[COUNT_OF(CHECKS)];
    for (size_t index = 0; index < COUNT_OF(CHECKS); index++) {
        verdicts[index] = CHECKS[index].run(root);
        verdicts[index].name = CHECKS[index].name;
    }

    if (flag_is(arguments, FLAG_FORMAT, "json"))
        print_doctor_json(verdicts, COUNT_OF(CHECKS));
    else
        print_doctor_text(verdicts, COUNT_OF(CHECKS));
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
        "Checks the preload library, libunwind, other preloads, huge pages, overcommit and the\n"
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
