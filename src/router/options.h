/* The one table of settings. It defines the command's options, the interposer's variables and the
 * help for both. */
#pragma once

#include "base/text.h"

#define DECAY_NEVER UINT64_MAX
#define SAMPLE_AUTO 0
#define SAMPLE_OFF UINT64_MAX
#define THRESHOLD_MINIMUM 1024
#define WINDOW_MINIMUM 65536

enum small_blocks {
    SMALL_NEXT,
    SMALL_JEMALLOC
};

enum huge_pages {
    HUGE_PAGES_AUTO,
    HUGE_PAGES_NEVER,
    HUGE_PAGES_ALWAYS
};

/* Paths point into the text that they were set from, and are NULL when unset. */
struct options {
    uint64_t threshold;
    uint64_t reserve;
    uint64_t limit; /* TARN_NO_LIMIT for none */
    uint64_t decay; /* nanoseconds, or DECAY_NEVER */
    enum small_blocks small;
    enum huge_pages huge_pages;
    bool numa;
    bool share;
    bool share_late;
    const char *share_dir;
    const char *plan;
    const char *stats;
    bool summary;
    bool no_top;
    bool guard;
    const char *record;
    bool observe;
    uint64_t window; /* 0 for an unbounded recording */
    bool paused;
    uint64_t sample; /* the mean bytes between samples, SAMPLE_AUTO or SAMPLE_OFF */
};

static inline bool options_share(const struct options *options)
{
    return options->share || options->share_dir != NULL || options->share_late;
}

/* The subcommands that take an option. */
enum option_scope {
    SCOPE_RUN = 1,
    SCOPE_RECORD = 2,
    SCOPE_REPLAY = 4
};

enum option_syntax {
    SYNTAX_SIZE,
    SYNTAX_LIMIT,
    SYNTAX_INTERVAL,
    SYNTAX_SECONDS,
    SYNTAX_WORD, /* one of those in `argument`, into an enum of the same order */
    SYNTAX_PATH,
    SYNTAX_SWITCH
};

struct option_row {
    const char *name;     /* without the dashes */
    const char *variable; /* in the environment */
    const char *argument; /* for the help; NULL for a switch, whose variable is then set to 1 */
    const char *help;
    unsigned scopes;
    enum option_syntax syntax;
    size_t field;     /* offset in struct options */
    uint64_t minimum; /* of a size */
};

extern const struct options OPTION_DEFAULTS;

/* Ends with a row whose name is NULL. */
extern const struct option_row OPTION_TABLE[];

/* Sets one option from text. On failure, changes nothing and appends the cause to `error`. */
bool option_set(struct options *options, const struct option_row *row, const char *value,
                struct text *error);

/* What a command's processes share: a token that names this run, a separator, and the folder that
 * relative paths start from. The first process changes the separator in place to say that it is
 * taken, or under a bare LD_PRELOAD adds the variable. */
#define ORIGIN_VARIABLE "TARN_ORIGIN"
#define ORIGIN_TOKEN_LENGTH 16
#define ORIGIN_FRESH '+'
#define ORIGIN_TAKEN ':'

/* Appends a fresh value. `nonce` should differ between runs. */
void origin_compose(struct text *text, uint64_t nonce, const char *folder);
