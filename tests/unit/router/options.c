#include "router/options.h"
#include "unit.h"

static struct options options;

/* Returns the error, which is empty on success. */
static const char *set(const char *name, const char *value)
{
    static char message[256];
    const struct option_row *row = OPTION_TABLE;
    while (row->name != NULL && strcmp(row->name, name) != 0)
        row++;
    assert_non_null(row->name);
    struct text error = TEXT_OVER(message);
    bool done = option_set(&options, row, value, &error);
    assert_int_equal(done, error.length == 0);
    return message;
}

#define assert_sets(name, text, field, value)     \
    do {                                          \
        assert_string_equal(set(name, text), ""); \
        assert_int_equal(options.field, value);   \
    } while (0)

TEST(the_default_options_are_the_documented_ones)
{
    assert_int_equal(OPTION_DEFAULTS.threshold, 64 * KIB);
    assert_int_equal(OPTION_DEFAULTS.reserve, 0);
    assert_int_equal(OPTION_DEFAULTS.limit, TARN_NO_LIMIT);
    assert_int_equal(OPTION_DEFAULTS.decay, 10 * NS_PER_SECOND);
    assert_int_equal(OPTION_DEFAULTS.small, SMALL_NEXT);
}

TEST(each_option_sets_its_own_field)
{
    options = OPTION_DEFAULTS;
    assert_sets("threshold", "1K", threshold, KIB);
    assert_sets("reserve", "1.5G", reserve, 1536 * MIB);
    assert_sets("limit", "0", limit, 0);
    assert_sets("limit", " None ", limit, TARN_NO_LIMIT);
    assert_sets("decay", "0.25", decay, 250 * NS_PER_MS);
    assert_sets("decay", "never", decay, DECAY_NEVER);
    assert_sets("small", "jemalloc", small, SMALL_JEMALLOC);
    assert_sets("small", "next", small, SMALL_NEXT);
    assert_sets("summary", "1", summary, true);
    assert_sets("guard", "on", guard, true);
    assert_sets("window", "1M", window, MIB);
    assert_string_equal(set("plan", " a b.plan"), "");
    assert_string_equal(options.plan, " a b.plan");
}

TEST(a_bad_option_value_is_named_on_one_line_and_changes_nothing)
{
    options = OPTION_DEFAULTS;
    assert_string_equal(set("limit", "25O MiB"),
                        "\"25O MiB\" is not a size (examples: 4096, 64K, 256MiB)");
    assert_string_equal(set("threshold", "1023"), "\"1023\" is too small (at least 1K)");
    assert_string_equal(set("threshold", "1\n"), "\"1?\" is too small (at least 1K)");
    assert_string_equal(set("small", "glibc"), "\"glibc\" is not next or jemalloc");
    assert_string_equal(set("summary", "a\nb"), "\"a?b\" is not 1 or 0");
    assert_string_equal(set("stats", ""), "\"\" is not a path");
    assert_string_not_equal(set("decay", "-1"), "");
    assert_true(options.threshold == 64 * KIB && options.limit == TARN_NO_LIMIT);
    assert_true(options.small == SMALL_NEXT && options.stats == NULL);
}

TEST(no_two_options_share_a_name_a_variable_or_a_field)
{
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++) {
        assert_memory_equal(row->variable, "TARN_", 5);
        assert_int_equal(row->argument == NULL, row->syntax == SYNTAX_SWITCH);
        for (const struct option_row *other = OPTION_TABLE; other != row; other++) {
            assert_string_not_equal(row->name, other->name);
            assert_string_not_equal(row->variable, other->variable);
            assert_int_not_equal(row->field, other->field);
        }
    }
}
