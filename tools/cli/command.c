#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/output.h"
#include "util/memory.h"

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

static bool equals(struct slice text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.data, word, text.length) == 0;
}

static bool check_choice(const struct flag *flag, const char *value)
{
    if (flag->argument == NULL || strchr(flag->argument, '|') == NULL)
        return true;
    for (struct slice choices = slice_of(flag->argument); choices.length != 0;)
        if (equals(slice_split(&choices, "|"), value))
            return true;
    say("--%s: \"%s\" is not one of %s", flag->name, value, flag->argument);
    return false;
}

/* An option as typed: --name, --name=value, -o or -ovalue. */
struct typed_option {
    struct slice name;
    const char *value;
};

static struct typed_option split_option(const char *word)
{
    if (word[1] == 'o')
        return (struct typed_option){slice_of("output"), word[2] != '\0' ? word + 2 : NULL};
    if (word[1] != '-')
        return (struct typed_option){slice_of(word), NULL};
    const char *end = strchrnul(word, '=');
    return (struct typed_option){{word + 2, (size_t)(end - word - 2)}, *end ? end + 1 : NULL};
}

/* Returns the option's value, from the next word if need be, or NULL after saying why. */
static const char *take_value(struct typed_option option, const char *argument, char ***rest)
{
    if (option.value != NULL)
        return option.value;
    if (argument == NULL)
        return "1";
    if (**rest != NULL && strcmp(**rest, "--") != 0)
        return *(*rest)++;
    say("--%.*s needs a value (%s)", (int)option.name.length, option.name.data, argument);
    return NULL;
}

static bool take_setting(const struct option_row *row, const char *value,
                         struct arguments *arguments)
{
    char line[256];
    struct text error = TEXT_OVER(line);
    arguments->settings[row - OPTION_TABLE] = value;
    if (option_set(&arguments->options, row, value, &error))
        return true;
    say("--%s: %s", row->name, line);
    return false;
}

static bool take_option(const struct command *command, const char *word, char ***rest,
                        struct arguments *arguments)
{
    struct typed_option option = split_option(word);
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++) {
        if (!takes(command, row) || !equals(option.name, row->name))
            continue;
        const char *value = take_value(option, row->argument, rest);
        return value != NULL && take_setting(row, value, arguments);
    }
    for (size_t index = 0; index < flags_of(command); index++) {
        const struct flag *flag = &command->flags[index];
        if (!equals(option.name, flag->name))
            continue;
        if (flag->argument == NULL && option.value != NULL) {
            say("--%s takes no value", flag->name);
            return false;
        }
        arguments->flags[index] = take_value(option, flag->argument, rest);
        return arguments->flags[index] != NULL && check_choice(flag, arguments->flags[index]);
    }
    say("unknown option \"%s\" (see tarn %s --help)", word, command->name);
    return false;
}

int command_run(const struct command *command, char **words)
{
    /* Operands move to the front of the words, which never overtakes the reading. */
    struct arguments arguments = {.options = OPTION_DEFAULTS, .operands = words};
    bool options_ended = false;
    while (*words != NULL) {
        char *word = *words++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            arguments.operands[arguments.operand_count++] = word;
            options_ended |= command->runs_operands;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            return print_help(command);
        } else if (!take_option(command, word, &words, &arguments)) {
            return STATUS_USAGE;
        }
    }
    arguments.operands[arguments.operand_count] = NULL;

    if (arguments.operand_count == 0 && command->operand != NULL) {
        say("missing %s (usage: tarn %s %s)", command->operand, command->name, command->usage);
        return STATUS_USAGE;
    }
    if (arguments.operand_count > command->max_operands) {
        say("unexpected \"%s\" (usage: tarn %s %s)", arguments.operands[command->max_operands],
            command->name, command->usage);
        return STATUS_USAGE;
    }
    return command->main(&arguments);
}

bool flag_size(const char *name, const char *value, uint64_t *bytes)
{
    if (value == NULL || parse_size(slice_of(value), bytes))
        return true;
    say("--%s: \"%s\" is not %s", name, value, PARSE_SIZE_HINT);
    return false;
}

bool flag_count(const char *name, const char *value, uint64_t *count)
{
    if (value == NULL || parse_count(slice_of(value), count))
        return true;
    say("--%s: \"%s\" is not a count (examples: 0, 100)", name, value);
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
        say("%s %s must be a folder", what, path);
    else if (error != 0)
        say("cannot read %s %s: %s", what, path, strerror(error));
    return error == 0;
}
