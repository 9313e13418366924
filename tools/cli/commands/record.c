/* tarn record: runs the command as a child that records into a fresh folder. */
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/launch/launch.h"
#include "cli/load.h"
#include "findings/findings.h"
#include "reader/folder.h"
#include "util/files.h"
#include "util/memory.h"
#include "util/words.h"

#define EXPLAIN_SECONDS 20
#define RECORD_VARIABLE "TARN_RECORD"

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

static bool claim_folder(const char *folder, bool *created)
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
    bool claimed = false;
    if (access(inside, R_OK | W_OK | X_OK) != 0)
        log_line("cannot record into %s: %s", folder, strerror(errno));
    else if (folder_holds_recording(folder) || access(control, F_OK) == 0)
        log_line("%s already holds a recording (remove it, or choose another folder with -o)",
                 folder);
    else
        claimed = true;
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

static int record_into(const char *folder, char **command, bool announce)
{
    bool created;
    if (!claim_folder(folder, &created))
        return STATUS_FAILED;
    if (setenv(RECORD_VARIABLE, folder, 1) != 0)
        out_of_memory();
    bool started;
    struct monitor *monitor = monitor_open(folder);
    int status = supervise(command, monitor, &started);
    if (monitor_close(monitor))
        explain_kills(folder);
    char *typed = shell_path(folder);
    if (!started && created)
        rmdir(folder);
    else if (started && announce && folder_holds_recording(folder))
        log_line("recorded into %s (next: tarn report %s)", folder, typed);
    else if (started && announce)
        log_line("nothing was recorded into %s", folder);
    free(typed);
    return status;
}

static int record(const struct arguments *arguments)
{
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
    .summary = "run a command and record who gets and frees which buffers",
    .usage = "[OPTION...] [-o DIR] [--] COMMAND...",
    .description =
        "Runs the command like tarn run, and records every get, reclaim and release into a\n"
        "folder (tarn-NAME-PID unless named), one file per process. It never overwrites a\n"
        "recording. Signals go to the command, and its exit status comes back.\n",
    .example = "  tarn record -o rec -- python serve.py\n"
               "  tarn report rec\n",
    .scope = SCOPE_RECORD,
    .operand = "a command",
    .max_operands = ANY_NUMBER,
    .runs_operands = true,
    .main = record,
};
