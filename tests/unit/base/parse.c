#include "base/parse.h"
#include "unit.h"

struct example {
    const char *text;
    uint64_t value;
};

#define REFUSED 424242 /* the result is left alone */

static void check(bool (*parse)(struct slice, uint64_t *), const struct example *examples)
{
    for (; examples->text != NULL; examples++) {
        uint64_t value = REFUSED;
        bool parsed = parse(slice_of(examples->text), &value);
        if (value != examples->value || parsed != (examples->value != REFUSED))
            fail_msg("\"%s\" gave %lu", examples->text, value);
    }
}
#define CHECK(parse, ...) check(parse, (const struct example[]){__VA_ARGS__, {NULL, 0}})

TEST(sizes_take_units_in_powers_of_1024)
{
    CHECK(parse_size, {"0", 0}, {"4096", 4096}, {"010", 10}, {"12B", 12}, {"64K", 64 * KIB},
          {"64kb", 64 * KIB}, {"256MiB", 256 * MIB}, {" 2 g\t\r\n", 2 * GIB}, {"1T", 1024 * GIB},
          {"1.5M", 1536 * KIB}, {".5K", 512}, {"0.2500000000000000000000G", 256 * MIB},
          {"1048575T", SIZE_CEILING - 1024 * GIB});
}

TEST(malformed_sizes_are_refused)
{
    CHECK(parse_size, {"", REFUSED}, {" ", REFUSED}, {"K", REFUSED}, {"-1", REFUSED},
          {"+1", REFUSED}, {"25O MiB", REFUSED}, {"1.5", REFUSED}, {"1.000", REFUSED},
          {"1,000", REFUSED}, {"1.K", REFUSED}, {"1 2", REFUSED}, {"0x10", REFUSED},
          {"1e6", REFUSED}, {"1P", REFUSED}, {"1KK", REFUSED}, {"1048576T", REFUSED},
          {"18446744073709551615", REFUSED}, {"18446744073709551616", REFUSED});
}

TEST(seconds_take_a_fraction)
{
    CHECK(parse_seconds, {"10", 10 * NS_PER_SECOND}, {"0.5s", 500 * NS_PER_MS}, {"0", 0},
          {"0.000001", 1000}, {"", REFUSED}, {"-1", REFUSED}, {"5ms", REFUSED}, {"0,5", REFUSED},
          {"99999999999", REFUSED});
}

TEST(counts_are_digits_alone)
{
    CHECK(parse_count, {" 7 ", 7}, {"18446744073709551615", UINT64_MAX}, {"", REFUSED},
          {"18446744073709551616", REFUSED}, {"1.0", REFUSED}, {"1K", REFUSED}, {"-0", REFUSED});
}

TEST(switches_take_the_usual_words)
{
    static const char *const words[] = {"0", "1", "No", "YES", " false", "true ", "off", "On"};
    bool on = true;
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        assert_true(parse_switch(slice_of(words[index]), &on));
        assert_int_equal(on, index % 2);
    }
    assert_false(parse_switch(slice_of("2"), &on) || parse_switch(slice_of(""), &on));
    assert_true(on);
}

TEST(a_slice_ends_at_its_length_and_not_at_a_nul)
{
    uint64_t value;
    assert_true(parse_size((struct slice){"12K", 2}, &value));
    assert_int_equal(value, 12);
    assert_false(parse_size((struct slice){"12\0", 3}, &value));

    struct slice text = slice_of("a,,B");
    assert_true(slice_is(slice_split(&text, ","), "a"));
    assert_true(slice_is(slice_split(&text, ","), ""));
    assert_true(slice_is(slice_split(&text, ","), "b"));
    assert_int_equal(text.length, 0);
}
