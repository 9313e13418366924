/* tarn inspect: the account of processes that run, as it is now. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/inspection.h"
#include "cli/output.h"
#include "live/fields.h"

enum {
    FLAG_FORMAT,
    FLAG_OUTPUT
};

/* Opening the file checks the right, and unlike reading it holds on to no memory. */
static bool can_read(uint64_t pid)
{
    struct contents contents;
    struct slice status = read_of(pid, "status", &contents);
    uint64_t leader = value_of(status, "tgid");
    char *path = must_format("/proc/%lu/maps", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_refused = file < 0 && (errno == EACCES || errno == EPERM);
    if (file >= 0)
        close(file);
    free(path);
    if (is_refused)
        log_line("no permission to read process %lu (run this as its user, or as root with "
                 "CAP_SYS_PTRACE)",
                 pid);
    else if (leader == 0)
        log_line("there is no process %lu (a debug container needs the target's pid namespace)",
                 pid);
    else if (leader != pid)
        log_line("%lu is a thread (name its process, %lu)", pid, leader);
    else if (value_of(status, "vmsize") == 0)
        log_line("process %lu has no memory: it has ended, or is the kernel's", pid);
    else
        return true;
    return false;
}

static int write_inspection(const struct arguments *arguments, struct scope scope)
{
    struct inspection inspection;
    inspection_take(&inspection, &scope, true);
    FILE *out = output_open(arguments->flags[FLAG_OUTPUT]);
    if (out != NULL && flag_is(arguments, FLAG_FORMAT, "json"))
        inspection_write_json(&inspection, out);
    else if (out != NULL && flag_is(arguments, FLAG_FORMAT, "html"))
        inspection_write_html(&inspection, out);
    else if (out != NULL)
        inspection_write_text(&inspection, out);
    inspection_free(&inspection);
    scope_close(&scope);
    return out != NULL ? output_close(out, arguments->flags[FLAG_OUTPUT]) : STATUS_FAILED;
}

static int inspect(const struct arguments *arguments)
{
    size_t count = arguments->operand_count;
    uint64_t *pids = must_alloc(count, sizeof *pids);
    int status = STATUS_DONE;
    for (size_t index = 0; index < count && status == STATUS_DONE; index++) {
        const char *word = arguments->operands[index];
        if (!parse_count(slice_of(word), &pids[index]) || pids[index] == 0) {
            log_line("\"%s\" is not a process id (tarn report reads a recording)", word);
            status = STATUS_USAGE;
        } else if (!can_read(pids[index])) {
            status = STATUS_FAILED;
        }
    }
    if (status == STATUS_DONE)
        status = !output_is_possible(arguments->flags[FLAG_OUTPUT])
                     ? STATUS_FAILED
                     : write_inspection(arguments, count != 0 ? inspection_scope(pids, count)
                                                              : inspection_own_scope());
    free(pids);
    return status;
}

const struct command INSPECT_COMMAND = {
    .name = "inspect",
    .summary = "show where the memory of running processes is",
    .usage = "[PID...] [--format text|json|html] [-o FILE]",
    .description =
        "Accounts for the memory of each PID and its descendants, or else of this container,\n"
        "with the limit, the headroom and past OOM kills. It stops nothing, and the processes\n"
        "need not run under tarn. Those that do also show buffers and idle memory, and those\n"
        "that record show the lines that allocated.\n",
    .example = "  tarn inspect\n"
               "  tarn inspect 4242 --format html -o now.html\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json|html", "the kind of output (text)"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .max_operands = ANY_NUMBER,
    .main = inspect,
};
