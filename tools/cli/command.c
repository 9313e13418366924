#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/output.h"
#include "util/memory.h"

/* What getopt_long returns, beside letters. The last two are the first of a series each. */
enum {
    CODE_OPERAND = 1,
    CODE_SETTING = 256,
    CODE_FLAG = CODE_SETTING + COMMAND_MAX_SETTINGS
};

static bool takes(const struct command *command, const struct option_row *row)
{
    return (row->scopes & command->scope) != 0 && row - OPTION_TABLE < COMMAND_MAX_SETTINGS;
}

static size_t flags_of(const struct command *command)
{
    size_t count = 0;
    while (count < COMMAND_MAX_FLAGS && command->flags[count].name != NULL)
        count++;
    return count;
}

static void print_option(const char *name, const char *argument, struct slice help)
{
    char left[64];
    snprintf(left, sizeof left, "%s--%s %s", strcmp(name, "output") == 0 ? "-o, " : "", name,
             argument != NULL ? argument : "");
    /* The man pages and the completions take two spaces for the end of the option. */
    printf("  %-21s  %.*s\n", left, (int)help.length, help.data);
}

/* In a replay, what is left out stays as recorded, so the default in brackets does not apply. */
static struct slice help_for(const struct command *command, const struct option_row *row)
{
    const char *bracket = command->scope == SCOPE_REPLAY ? strstr(row->help, " (") : NULL;
    return bracket != NULL ? (struct slice){row->help, (size_t)(bracket - row->help)}
                           : slice_of(row->help);
}

static int print_help(const struct command *command)
{
    printf("Usage: tarn %s %s\n\n%s\nOptions:\n", command->name, command->usage,
           command->description);
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++)
        if (takes(command, row))
            print_option(row->name, row->argument, help_for(command, row));
    for (const struct flag *flag = command->flags; flag < command->flags + flags_of(command);
         flag++)
        print_option(flag->name, flag->argument, slice_of(flag->help));
    print_option("help", NULL, slice_of("print this help"));

    if (command->scope != 0)
        puts("\nA SIZE is bytes, or a number with K, M, G or T, all powers of 1024.");
    if (command->runs_operands) {
        printf("The options are also variables, in the same order:");
        size_t listed = 0;
        for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++)
            if (takes(command, row))
                printf("%s %s", listed++ % 6 == 0 ? "\n " : "", row->variable);
        putchar('\n');
    }
    printf("\nExample:\n%s", command->example);
    return output_close(stdout, NULL);
}

static bool check_choice(const struct flag *flag, const char *value)
{
    if (flag->argument == NULL || strchr(flag->argument, '|') == NULL)
        return true;
    for (struct slice choices = slice_of(flag->argument); choices.length != 0;) {
        struct slice choice = slice_split(&choices, "|");
        if (choice.length == strlen(value) && memcmp(choice.data, value, choice.length) == 0)
            return true;
    }
    log_line("--%s: \"%s\" is not one of %s", flag->name, value, flag->argument);
    return false;
}

static bool take_setting(const struct option_row *row, const char *value,
                         struct arguments *arguments)
{
    char line[256];
    struct text error = TEXT_OVER(line);
    arguments->settings[row - OPTION_TABLE] = value;
    if (option_set(&arguments->options, row, value, &error))
        return true;
    log_line("--%s: %s", row->name, line);
    return false;
}

/* A switch gets an optional value: a setting takes one, and a flag has its own refusal. */
static struct option long_option(const char *name, const char *argument, size_t code)
{
    return (struct option){name, argument != NULL ? required_argument : optional_argument, NULL,
                           (int)code};
}

static void list_options(const struct command *command, struct option *options)
{
    for (size_t row = 0; OPTION_TABLE[row].name != NULL; row++)
        if (takes(command, &OPTION_TABLE[row]))
            *options++ =
                long_option(OPTION_TABLE[row].name, OPTION_TABLE[row].argument, CODE_SETTING + row);
    for (size_t flag = 0; flag < flags_of(command); flag++)
        *options++ =
            long_option(command->flags[flag].name, command->flags[flag].argument, CODE_FLAG + flag);
}

/* getopt_long also matches abbreviations. They are refused, since a typo would pass for another
 * option, and a new option would change their meaning. */
static const struct option *find_option(const struct option *options, int code, const char *word)
{
    for (const struct option *option = options; option->name != NULL; option++) {
        if (code == 'o' ? strcmp(option->name, "output") == 0
                        : code == option->val && strcspn(word + 2, "=") == strlen(option->name))
            return option;
    }
    return NULL;
}

/* Takes the option that getopt_long has just found in `word`. */
static bool take_option(const struct command *command, const struct option *option,
                        const char *word, struct arguments *arguments)
{
    bool is_flag = option->val >= CODE_FLAG;
    size_t index = (size_t)option->val - (is_flag ? CODE_FLAG : CODE_SETTING);
    const char *argument = is_flag ? command->flags[index].argument : OPTION_TABLE[index].argument;
    /* getopt_long would take the "--" before a command for the value. */
    bool is_detached = word[1] == '-' ? strchr(word, '=') == NULL : word[2] == '\0';
    if (argument != NULL && (optarg == NULL || (is_detached && strcmp(optarg, "--") == 0))) {
        log_line("--%s needs a value (%s)", option->name, argument);
        return false;
    }
    const char *value = optarg != NULL ? optarg : "1";
    if (!is_flag)
        return take_setting(&OPTION_TABLE[index], value, arguments);
    if (argument == NULL && optarg != NULL) {
        log_line("--%s takes no value", option->name);
        return false;
    }
    arguments->flags[index] = value;
    return check_choice(&command->flags[index], value);
}

int command_run(const struct command *command, int argc, char **argv)
{
    struct option options[COMMAND_MAX_SETTINGS + COMMAND_MAX_FLAGS + 1] = {0};
    list_options(command, options);
    /* "+" stops at the first operand. "-" returns each in turn, even under POSIXLY_CORRECT. */
    const char *letters = command->runs_operands ? "+:o:" : "-:o:";

    /* Operands move to the front of argv, which never overtakes the reading. */
    struct arguments arguments = {.options = OPTION_DEFAULTS, .operands = argv};
    while (optind < argc) {
        const char *word = argv[optind];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return print_help(command);
        int code = getopt_long(argc, argv, letters, options, NULL);
        if (code == -1)
            break;
        if (code == CODE_OPERAND) {
            arguments.operands[arguments.operand_count++] = optarg;
            continue;
        }
        const struct option *option = find_option(options, code == ':' ? optopt : code, word);
        if (option == NULL)
            log_line("unknown option \"%s\" (see tarn %s --help)", word, command->name);
        if (option == NULL || !take_option(command, option, word, &arguments))
            return STATUS_USAGE;
    }
    while (optind < argc)
        arguments.operands[arguments.operand_count++] = argv[optind++];
    arguments.operands[arguments.operand_count] = NULL;

    if (arguments.operand_count == 0 && command->operand != NULL) {
        log_line("missing %s (usage: tarn %s %s)", command->operand, command->name, command->usage);
        return STATUS_USAGE;
    }
    if (arguments.operand_count > command->max_operands) {
        log_line("unexpected \"%s\" (usage: tarn %s %s)", arguments.operands[command->max_operands],
                 command->name, command->usage);
        return STATUS_USAGE;
    }
    return command->main(&arguments);
}

bool flag_is(const struct arguments *arguments, size_t flag, const char *word)
{
    return arguments->flags[flag] != NULL && strcmp(arguments->flags[flag], word) == 0;
}

bool flag_size(const char *name, const char *value, uint64_t *bytes)
{
    if (value == NULL || parse_size(slice_of(value), bytes))
        return true;
    log_line("--%s: \"%s\" is not %s", name, value, PARSE_SIZE_HINT);
    return false;
}

bool flag_count(const char *name, const char *value, uint64_t *count)
{
    if (value == NULL || parse_count(slice_of(value), count))
        return true;
    log_line("--%s: \"%s\" is not a count (examples: 0, 100)", name, value);
    return false;
}

bool is_open_folder(const char *what, const char *path)
{
    if (path == NULL)
        return true;
    char *inside = must_format("%s/.", path);
    int error = access(inside, X_OK) == 0 ? 0 : errno;
    free(inside);
    if (error == ENOTDIR)
        log_line("%s %s must be a folder", what, path);
    else if (error != 0)
        log_line("cannot read %s %s: %s", what, path, strerror(error));
    return error == 0;
}
