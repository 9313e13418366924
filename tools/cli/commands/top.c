/* tarn top: the counters of running processes, live on a terminal or printed once. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "live/shared_copies.h"
#include "output/metrics.h"
#include "output/writers.h"
#include "util/cells.h"

#define REFRESH_MS 1000
#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

enum {
    FLAG_FORMAT,
    FLAG_ONCE
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    interrupted = number;
}

static bool wait_for_quit(bool reads_keys)
{
    struct pollfd keys = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    char key = 0;
    if (poll(&keys, 1, REFRESH_MS) > 0 && read(STDIN_FILENO, &key, 1) != 1)
        return true;
    return key == 'q' || interrupted != 0;
}

static bool has_allocated(const struct live_process *process)
{
    return process->counters.of[COUNTER_GETS] != 0 || process->devices.count != 0;
}

static void read_list(struct process_list *list, const pid_t *pids, size_t count)
{
    process_list_read(list, pids, count);
    process_list_keep(list, has_allocated);
    process_list_add_cgroups(list);
    shared_copies_count(list);
}

static void watch(const pid_t *pids, size_t count)
{
    struct termios before;
    bool reads_keys = tcgetattr(STDIN_FILENO, &before) == 0;
    if (reads_keys) {
        struct termios raw = before;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    fputs(ENTER_SCREEN, stdout);

    struct process_list lists[2] = {0};
    size_t round = 0;
    do {
        struct winsize window = {0};
        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row < 4)
            window = (struct winsize){.ws_row = 24, .ws_col = 80};
        read_list(&lists[round % 2], pids, count);
        fputs(CLEAR_SCREEN "tarn top (q quits)\n", stdout);
        view_table(stdout, &lists[round % 2], &lists[(round + 1) % 2], window.ws_col,
                   window.ws_row - 2U);
        fflush(stdout);
        round++;
    } while (!wait_for_quit(reads_keys));

    fputs(LEAVE_SCREEN, stdout);
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &before);
    process_list_free(&lists[0]);
    process_list_free(&lists[1]);
}

static int show(const struct arguments *arguments, const pid_t *pids, struct process_list *list)
{
    size_t count = arguments->operand_count;
    read_list(list, pids, count);
    for (size_t index = 0; index < count; index++) {
        if (process_list_find(list, pids[index]) == NULL) {
            log_line("process %d is not running under tarn, has no big buffer yet, or is not yours",
                     pids[index]);
            return STATUS_FAILED;
        }
    }
    if (flag_is(arguments, FLAG_FORMAT, "json"))
        view_json(stdout, list);
    else if (flag_is(arguments, FLAG_FORMAT, "prometheus"))
        metrics_write(stdout, list, SIZE_MAX);
    else if (arguments->flags[FLAG_ONCE] != NULL || !isatty(STDOUT_FILENO))
        view_table(stdout, list, NULL, LINE_WIDTH, SIZE_MAX);
    else
        watch(pids, count);
    return output_close(stdout, NULL);
}

static int top(const struct arguments *arguments)
{
    pid_t *pids = must_alloc(arguments->operand_count + 1, sizeof *pids);
    for (size_t index = 0; index < arguments->operand_count; index++) {
        uint64_t pid;
        if (!parse_count(slice_of(arguments->operands[index]), &pid) || pid == 0 || pid > INT_MAX) {
            log_line("\"%s\" is not a process id", arguments->operands[index]);
            free(pids);
            return STATUS_USAGE;
        }
        pids[index] = (pid_t)pid;
    }
    struct process_list list = {0};
    int status = show(arguments, pids, &list);
    process_list_free(&list);
    free(pids);
    return status;
}

const struct command TOP_COMMAND = {
    .name = "top",
    .summary = "watch the processes that run under tarn",
    .usage = "[PID...] [--once] [--format text|json|prometheus]",
    .description = "Shows the RSS, the headroom and the counters of your running tarn processes.\n"
                   "On a terminal the table refreshes every second. Otherwise it prints once.\n",
    .example = "  tarn top\n"
               "  tarn top --format prometheus > tarn.prom\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json|prometheus", "the kind of output (text)"},
            [FLAG_ONCE] = {"once", NULL, "print the table once, also on a terminal"},
        },
    .max_operands = ANY_NUMBER,
    .main = top,
};
