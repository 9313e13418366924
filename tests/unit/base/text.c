#include <limits.h>
#include <stdio.h>

#include "base/parse.h"
#include "base/text.h"
#include "unit.h"

#define assert_like_printf(...)                        \
    do {                                               \
        char ours[128];                                \
        char theirs[128];                              \
        struct text text = TEXT_OVER(ours);            \
        text_add(&text, __VA_ARGS__);                  \
        snprintf(theirs, sizeof theirs, __VA_ARGS__);  \
        assert_string_equal(ours, theirs);             \
        assert_int_equal(text.length, strlen(theirs)); \
    } while (0)

TEST(text_formats_like_printf)
{
    assert_like_printf("%d %d %ld %ld", 0, INT_MIN, LONG_MIN, LONG_MAX);
    assert_like_printf("%u %lu %zu %x %lx", UINT_MAX, ULONG_MAX, (size_t)7, 0xbeefU, ULONG_MAX);
    assert_like_printf("%s|%.*s|%.*s|%c|100%%", "one", 2, "two", 9, "six", 'x');
    assert_like_printf("%p", (void *)0x7f001000);
}

TEST(text_that_does_not_fit_is_cut_and_says_so)
{
    char buffer[8] = "xxxxxxx";
    struct text text = text_over(buffer, 6);
    text_add(&text, "%d", 12345);
    assert_false(text.cut);
    text_add(&text, "6");
    text_add(&text, "%s", "");
    assert_true(text.cut);
    assert_memory_equal(buffer, "12345\0x", 8);
}

TEST(quoted_text_is_short_and_on_one_line)
{
    char buffer[128];
    struct text text = TEXT_OVER(buffer);
    text_add_quoted(&text, "a\nb\0\033\177", 6);
    assert_string_equal(buffer, "\"a?b???\"");

    /* The cut falls inside a two-byte letter. */
    char letters[100];
    memset(letters, 'x', sizeof letters);
    letters[QUOTE_MAX_SIZE - 1] = '\xc3';
    letters[QUOTE_MAX_SIZE] = '\xa9';
    text = TEXT_OVER(buffer);
    text_add_quoted(&text, letters, sizeof letters);
    assert_string_equal(buffer + QUOTE_MAX_SIZE - 1, "x...\"");
}

TEST(sizes_for_people_have_three_figures)
{
    static const struct {
        uint64_t bytes;
        const char *text;
    } examples[] = {
        {0, "0 B"},
        {1023, "1023 B"},
        {1024, "1.00 KiB"},
        {1536 * KIB, "1.50 MiB"},
        {10239, "10.0 KiB"},
        {102399, "100 KiB"},
        {217 * MIB, "217 MiB"},
        {MIB - 1, "1.00 MiB"},
        {GIB, "1.00 GiB"},
        {GIB - 1, "1.00 GiB"},
        {UINT64_MAX, "16.0 EiB"},
    };
    for (size_t index = 0; index < COUNT_OF(examples); index++) {
        struct size_text shown = size_text(examples[index].bytes);
        assert_string_equal(shown.text, examples[index].text);
    }
}

TEST(exact_sizes_read_back_exactly)
{
    char buffer[32];
    struct text text = TEXT_OVER(buffer);
    text_add_exact_size(&text, 256 * MIB);
    assert_string_equal(buffer, "256M");

    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint64_t size = random_below(&seed, 4096) << random_below(&seed, 49);
        text = TEXT_OVER(buffer);
        text_add_exact_size(&text, size);
        uint64_t read = 0;
        assert_true(parse_size(slice_of(buffer), &read));
        assert_int_equal(read, size);
    }
}
