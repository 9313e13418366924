/* What a subcommand declares, and the parsing and help that follow from it. */
#pragma once

#include "router/options.h"
#include "util/log.h"

#define COMMAND_MAX_FLAGS 8
#define COMMAND_MAX_SETTINGS 64
#define ANY_NUMBER SIZE_MAX

/* An option of one subcommand, beside those of OPTION_TABLE. "output" is also -o. */
struct flag {
    const char *name;
    const char *argument; /* NULL for a switch; "text|json" allows only those words */
    const char *help;
};

struct arguments {
    struct options options;                     /* the defaults, changed by the settings */
    const char *settings[COMMAND_MAX_SETTINGS]; /* as typed, by row of OPTION_TABLE, or NULL */
    const char *flags[COMMAND_MAX_FLAGS];       /* as typed, by the command's flags, or NULL */
    char **operands;                            /* ends with NULL */
    size_t operand_count;
};

struct command {
    const char *name;
    const char *summary;     /* one line, for the list of subcommands */
    const char *usage;       /* what follows the name */
    const char *description; /* whole lines */
    const char *example;     /* whole lines */
    unsigned scope;          /* the rows of OPTION_TABLE that it takes, or 0 */
    struct flag flags[COMMAND_MAX_FLAGS];
    const char *operand; /* what is missing if there is none; NULL if none is needed */
    size_t max_operands;
    bool runs_operands; /* the first operand ends tarn's own options */
    int (*main)(const struct arguments *arguments);
};

/* Parses the words after argv[0], the subcommand's name, runs it, and returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

bool flag_is(const struct arguments *arguments, size_t flag, const char *word);

/* These check a value, if it was given, and log why if they return false. */
bool flag_size(const char *name, const char *value, uint64_t *bytes);
bool flag_count(const char *name, const char *value, uint64_t *count);
bool is_open_folder(const char *what, const char *path);
