/* tarn record: runs the command as a child that records into a fresh folder, or has running
 * processes do so. */
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/commands/commands.h"
#include "cli/launch/attach.h"
#include "cli/launch/launch.h"
#include "cli/load.h"
#include "findings/findings.h"
#include "format/bell.h"
#include "live/retention.h"
#include "reader/folder.h"
#include "util/files.h"
#include "util/memory.h"
#include "util/words.h"

#define EXPLAIN_SECONDS 20
#define RECORD_VARIABLE "TARN_RECORD"

enum {
    FLAG_PID,
    FLAG_DURATION
};

/* Returns tarn-NAME-PID, or the first of tarn-NAME-PID-2, ... that is free: pids come again. */
static char *default_folder(const char *command)
{
    char *stem = must_format("tarn-%.40s-%d", path_name(command), getpid());
    for (char *at = stem; *at != '\0'; at++)
        if (!isalnum((unsigned char)*at) && strchr("-.+", *at) == NULL)
            *at = '_';
    char *folder = must_format("%s", stem);
    struct stat status;
    for (unsigned attempt = 2; lstat(folder, &status) == 0; attempt++) {
        free(folder);
        folder = must_format("%s-%u", stem, attempt);
    }
    free(stem);
    return folder;
}

/* A service that restarts comes with the same options, and must not be refused. */
static bool make_way(const char *folder, uint64_t window)
{
    enum set_aside result = window != 0 ? retention_set_aside(folder) : SET_ASIDE_NO_WINDOW;
    if (result == SET_ASIDE_NO_WINDOW)
        log_line("%s already holds a recording (remove it, or choose another folder with -o)",
                 folder);
    else if (result == SET_ASIDE_IN_USE)
        log_line("%s is still being recorded into (choose another folder with -o)", folder);
    else if (result == SET_ASIDE_FAILED)
        log_line("cannot move the last run's recording in %s aside: %s", folder, strerror(errno));
    return result == SET_ASIDE_DONE;
}

static bool claim_folder(const char *folder, uint64_t window, bool *created)
{
    *created = mkdir(folder, 0700) == 0;
    if (*created)
        return true;
    if (errno != EEXIST) {
        log_line("cannot create %s: %s", folder, strerror(errno));
        return false;
    }
    char *inside = must_format("%s/.", folder);
    char *control = must_format("%s/" CONTROL_FILE, folder);
    char *bell = must_format("%s/" BELL_FILE, folder);
    const char *obstacle = window != 0 ? retention_obstacle(folder) : NULL;
    bool claimed = false;
    if (access(inside, R_OK | W_OK | X_OK) != 0)
        log_line("cannot record into %s: %s", folder, strerror(errno));
    else if (obstacle != NULL)
        log_line("%s/%s was not made by tarn, and --window needs the name (choose another folder "
                 "with -o)",
                 folder, obstacle);
    else if (folder_holds_recording(folder) || access(control, F_OK) == 0 ||
             access(bell, F_OK) == 0)
        claimed = make_way(folder, window);
    else
        claimed = true;
    free(bell);
    free(control);
    free(inside);
    return claimed;
}

/* In a process of its own, so that the command's status comes back whatever happens: the container
 * is short of memory, and whoever restarts it should not wait long. */
static void explain_kills(const char *folder)
{
    pid_t child = fork();
    if (child > 0)
        waitpid(child, NULL, 0);
    if (child != 0)
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(EXPLAIN_SECONDS);
    struct model model = {0};
    struct findings findings = model_load(&model, (char *[]){(char *)folder, NULL}, NULL)
                                   ? findings_of(&model)
                                   : (struct findings){0};
    for (size_t index = 0; index < findings.all.count; index++) {
        const struct finding *finding = &findings.all.items[index];
        if (finding->kind != FINDING_OOM_KILL)
            continue;
        log_line("%s", finding->summary);
        log_line("%s", finding->evidence);
        log_line("next: %s", finding->next);
    }
    _exit(STATUS_DONE);
}

static void announce_recording(const char *folder)
{
    char *typed = shell_path(folder);
    log_line("recorded into %s (next: tarn report %s)", folder, typed);
    free(typed);
}

/* The variable holds the option too by now. The interposer warns of a bad one. */
static uint64_t window_in_effect(void)
{
    const char *value = getenv("TARN_WINDOW");
    uint64_t window;
    return value != NULL && parse_size(slice_of(value), &window) && window >= WINDOW_MINIMUM
               ? window
               : 0;
}

static int record_into(const char *folder, char **command, bool announce)
{
    bool created;
    uint64_t window = window_in_effect();
    if (!claim_folder(folder, window, &created))
        return STATUS_FAILED;
    if (setenv(RECORD_VARIABLE, folder, 1) != 0)
        out_of_memory();
    bool started;
    struct monitor *monitor = monitor_open(folder, window, NULL);
    int status = supervise(command, monitor, &started);
    if (monitor_close(monitor))
        explain_kills(folder);
    if (!started)
        retention_drop_empty_run(folder);
    if (!started && created)
        rmdir(folder);
    else if (started && announce && folder_holds_recording(folder))
        announce_recording(folder);
    else if (started && announce)
        log_line("nothing was recorded into %s", folder);
    return status;
}

static bool suits_running(const struct arguments *arguments)
{
    if (arguments->operand_count != 0) {
        log_line("unexpected \"%s\": --pid takes no command", arguments->operands[0]);
        return false;
    }
    for (size_t row = 0; OPTION_TABLE[row].name != NULL; row++) {
        if (arguments->settings[row] != NULL &&
            !patterns_match("output window paused sample", OPTION_TABLE[row].name)) {
            log_line("--%s cannot change in a running process (give it to tarn run)",
                     OPTION_TABLE[row].name);
            return false;
        }
    }
    return true;
}

static int record_running(const struct arguments *arguments)
{
    const char *const *flags = arguments->flags;
    uint64_t pid;
    uint64_t duration = 0;
    if (!parse_count(slice_of(flags[FLAG_PID]), &pid) || pid == 0) {
        log_line("--pid: \"%s\" is not a process id", flags[FLAG_PID]);
        return STATUS_USAGE;
    }
    if (flags[FLAG_DURATION] != NULL &&
        (!parse_seconds(slice_of(flags[FLAG_DURATION]), &duration) || duration == 0)) {
        log_line("--duration: \"%s\" is not a number of seconds above 0 (examples: 10, 0.5)",
                 flags[FLAG_DURATION]);
        return STATUS_USAGE;
    }
    if (!suits_running(arguments))
        return STATUS_USAGE;
    if (!attach_is_possible(pid))
        return STATUS_FAILED;
    const struct options *options = &arguments->options;
    char *folder = options->record != NULL ? must_format("%s", options->record)
                                           : default_folder(flags[FLAG_PID]);
    bool created;
    bool done = claim_folder(folder, options->window, &created) &&
                attach_record(pid, duration, folder, options);
    if (done)
        announce_recording(folder);
    else if (created)
        rmdir(folder);
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

static int record(const struct arguments *arguments)
{
    if (arguments->flags[FLAG_PID] != NULL)
        return record_running(arguments);
    if (arguments->operand_count == 0) {
        log_line("missing a command (usage: tarn record %s)", RECORD_COMMAND.usage);
        return STATUS_USAGE;
    }
    if (arguments->flags[FLAG_DURATION] != NULL) {
        log_line("--duration needs --pid (tarn stop pauses a command's recording)");
        return STATUS_USAGE;
    }
    if (!launch_prepare(arguments))
        return STATUS_FAILED;
    const char *chosen = getenv(RECORD_VARIABLE);
    bool by_default = chosen == NULL || *chosen == '\0';
    char *folder = by_default ? default_folder(arguments->operands[0]) : must_format("%s", chosen);
    int status = record_into(folder, arguments->operands, by_default || isatty(STDERR_FILENO));
    free(folder);
    return status;
}

const struct command RECORD_COMMAND = {
    .name = "record",
    .summary = "run a command and record which lines allocate its memory",
    .usage = "[OPTION...] [-o DIR] {[--] COMMAND... | --pid PID [--duration SECONDS]}",
    .description =
        "Runs the command like tarn run, and records its allocations and its RSS into a\n"
        "folder (tarn-NAME-PID unless named), one file per process. Signals go to the command,\n"
        "and its exit status comes back. It never overwrites a recording, but under --window it\n"
        "moves the last run's aside, and drops the oldest files.\n"
        "With --pid it records a process that runs under tarn run, and its descendants.\n",
    .example = "  tarn record -o rec -- python serve.py\n"
               "  tarn report rec\n"
               "  tarn record --pid 4242 --duration 10\n",
    .scope = SCOPE_RECORD,
    .flags =
        {
            [FLAG_PID] = {"pid", "PID", "record this running process instead of a command"},
            [FLAG_DURATION] = {"duration", "SECONDS", "with --pid: for this long (until Ctrl-C)"},
        },
    .max_operands = ANY_NUMBER,
    .runs_operands = true,
    .main = record,
};
