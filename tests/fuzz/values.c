/* Any text as a size, as a type, and as the value of each option. */
#include "base/arith.h"
#include "engine/type.h"
#include "fuzz.h"
#include "router/options.h"

static void try_size(struct slice input)
{
    uint64_t size;
    uint64_t again;
    if (!parse_size(input, &size))
        return;
    char buffer[32];
    struct text text = TEXT_OVER(buffer);
    text_add_exact_size(&text, size);
    REQUIRE(size < SIZE_CEILING && parse_size(slice_of(buffer), &again) && again == size);
}

static void try_type(struct slice input)
{
    struct tarn_type type;
    struct tarn_type again;
    if (!type_parse(input, &type))
        return;
    char buffer[512];
    struct text text = TEXT_OVER(buffer);
    type_format(&type, &text);
    REQUIRE(type_parse(slice_of(buffer), &again) && tarn_type_equal(&type, &again));
    REQUIRE(again.size == type.size);
}

static void try_options(const char *value)
{
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++) {
        struct options options = OPTION_DEFAULTS;
        char message[256];
        struct text error = TEXT_OVER(message);
        if (!option_set(&options, row, value, &error))
            REQUIRE_ONE_LINE(error);
        REQUIRE(options.threshold >= THRESHOLD_MINIMUM);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size};
    try_size(input);
    try_type(input);
    char *value = strndup(input.data, size);
    REQUIRE(value != NULL);
    try_options(value);
    free(value);
    return 0;
}
