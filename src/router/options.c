#include "router/options.h"

#include "base/arith.h"
#include "base/parse.h"
#include "tarn.h"

const struct options OPTION_DEFAULTS = {
    .threshold = 64 * KIB,
    .limit = TARN_NO_LIMIT,
    .decay = 10 * NS_PER_SECOND,
};

#define LIVE (SCOPE_RUN | SCOPE_RECORD)
#define ALL (LIVE | SCOPE_REPLAY)
#define FIELD(name) offsetof(struct options, name)

const struct option_row OPTION_TABLE[] = {
    {"threshold", "TARN_THRESHOLD", "SIZE", "serve allocations from this size (64K)", ALL,
     SYNTAX_SIZE, FIELD(threshold), THRESHOLD_MINIMUM},
    {"reserve", "TARN_RESERVE", "SIZE", "keep this much when idle (0, or the plan's)", ALL,
     SYNTAX_SIZE, FIELD(reserve), 0},
    {"limit", "TARN_LIMIT", "SIZE", "keep at most this much for reuse; the rest spills (none)", ALL,
     SYNTAX_LIMIT, FIELD(limit), 0},
    {"decay", "TARN_DECAY", "SECONDS", "release memory that is idle this long, or never (10)", ALL,
     SYNTAX_SECONDS, FIELD(decay), 0},
    {"small", "TARN_SMALL", "next|jemalloc", "has no effect; kept for older scripts", LIVE,
     SYNTAX_WORD, FIELD(small), 0},
    {"huge-pages", "TARN_HUGE_PAGES", "auto|never|always",
     "where fully used, nowhere, or at once (auto)", LIVE, SYNTAX_WORD, FIELD(huge_pages), 0},
    {"numa", "TARN_NUMA", NULL, "move reused memory to the NUMA node that keeps using it", LIVE,
     SYNTAX_SWITCH, FIELD(numa), 0},
    {"share", "TARN_SHARE", NULL, "keep one copy of what several workers load alike", LIVE,
     SYNTAX_SWITCH, FIELD(share), 0},
    {"share-dir", "TARN_SHARE_DIR", "DIR", "share with the containers that mount this folder", LIVE,
     SYNTAX_PATH, FIELD(share_dir), 0},
    {"share-late", "TARN_SHARE_LATE", NULL, "share what comes after the first request too", LIVE,
     SYNTAX_SWITCH, FIELD(share_late), 0},
    {"plan", "TARN_PLAN", "FILE", "follow a plan from tarn tune", ALL, SYNTAX_PATH, FIELD(plan), 0},
    {"stats", "TARN_STATS", "FILE", "keep the counters in a JSON file; %p is the pid", LIVE,
     SYNTAX_PATH, FIELD(stats), 0},
    {"summary", "TARN_SUMMARY", NULL, "print a few lines at exit", LIVE, SYNTAX_SWITCH,
     FIELD(summary), 0},
    {"no-top", "TARN_NO_TOP", NULL, "share no counters with tarn top, as CRIU needs", LIVE,
     SYNTAX_SWITCH, FIELD(no_top), 0},
    {"guard", "TARN_GUARD", NULL, "catch overruns and uses after free (slow)", LIVE, SYNTAX_SWITCH,
     FIELD(guard), 0},
    {"output", "TARN_RECORD", "DIR", "record into this folder", SCOPE_RECORD, SYNTAX_PATH,
     FIELD(record), 0},
    {"observe", "TARN_OBSERVE", NULL, "record buffers but leave them to the next allocator",
     SCOPE_RECORD, SYNTAX_SWITCH, FIELD(observe), 0},
    {"window", "TARN_WINDOW", "SIZE", "keep only the latest events, in files this big",
     SCOPE_RECORD, SYNTAX_SIZE, FIELD(window), WINDOW_MINIMUM},
    {"paused", "TARN_PAUSED", NULL, "record nothing until tarn start", SCOPE_RECORD, SYNTAX_SWITCH,
     FIELD(paused), 0},
    {"sample", "TARN_SAMPLE", "SIZE|off",
     "sample small blocks once in so many bytes (256K or more)", SCOPE_RECORD, SYNTAX_INTERVAL,
     FIELD(sample), 1},
    {0},
};

static bool set_word(struct slice text, const char *word, uint64_t value, uint64_t *field)
{
    if (!slice_is(slice_trim(text), word))
        return false;
    *field = value;
    return true;
}

/* On failure, `choices` lists the words: "a, b or c". */
static bool set_choice(struct slice text, const char *words, unsigned *field, struct text *choices)
{
    struct slice rest = slice_of(words);
    for (*field = 0; rest.length != 0; ++*field) {
        struct slice word = slice_split(&rest, "|");
        text_add(choices, "%s", *field == 0 ? "" : rest.length != 0 ? ", " : " or ");
        const char *start = choices->data + choices->length;
        text_add(choices, "%.*s", (int)word.length, word.data);
        if (slice_is(slice_trim(text), start))
            return true;
    }
    return false;
}

/* Returns NULL, or what the value should have been, which may lie in `scratch`. */
static const char *set_field(void *field, const struct option_row *row, struct slice text,
                             struct text scratch)
{
    switch (row->syntax) {
    case SYNTAX_SIZE:
        return parse_size(text, field) ? NULL : PARSE_SIZE_HINT;
    case SYNTAX_LIMIT:
        return set_word(text, "none", TARN_NO_LIMIT, field) || parse_size(text, field)
                   ? NULL
                   : PARSE_SIZE_HINT;
    case SYNTAX_INTERVAL:
        return set_word(text, "off", SAMPLE_OFF, field) || parse_size(text, field) ? NULL
                                                                                   : PARSE_SIZE_HINT
                   " or off";
    case SYNTAX_SECONDS:
        return set_word(text, "never", DECAY_NEVER, field) || parse_seconds(text, field)
                   ? NULL
                   : "a number of seconds (examples: 10, 0.5, never)";
    case SYNTAX_WORD:
        return set_choice(text, row->argument, field, &scratch) ? NULL : scratch.data;
    case SYNTAX_PATH:
        *(const char **)field = text.data;
        return text.length != 0 ? NULL : "a path";
    case SYNTAX_SWITCH:
        break;
    }
    return parse_switch(text, field) ? NULL : "1 or 0";
}

bool option_set(struct options *options, const struct option_row *row, const char *value,
                struct text *error)
{
    struct options changed = *options;
    void *field = (char *)&changed + row->field;
    struct slice text = slice_of(value);
    char scratch[64];
    const char *expected = set_field(field, row, text, TEXT_OVER(scratch));
    if (expected != NULL) {
        text_add_quoted(error, text.data, text.length);
        text_add(error, " is not %s", expected);
        return false;
    }
    if (row->minimum != 0 && *(uint64_t *)field < row->minimum) {
        text_add_quoted(error, text.data, text.length);
        text_add(error, " is too small (at least ");
        text_add_exact_size(error, row->minimum);
        text_add(error, ")");
        return false;
    }
    *options = changed;
    return true;
}

void origin_compose(struct text *text, uint64_t nonce, const char *folder)
{
    text_add(text, "%lx%c%s", scramble(nonce) | UINT64_C(1) << 63, ORIGIN_FRESH, folder);
}
