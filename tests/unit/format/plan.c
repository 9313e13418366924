#include "format/plan.h"
#include "unit.h"

static struct plan plan;
static char message[256];

static bool parse_slice(struct slice source)
{
    struct text error = TEXT_OVER(message);
    bool parsed = plan_parse(source, "serve.plan", &plan, &error);
    assert_int_equal(parsed, error.length == 0);
    assert_null(strchr(message, '\n'));
    return parsed;
}

static void assert_refused(const char *source, const char *start)
{
    assert_false(parse_slice(slice_of(source)));
    if (strncmp(message, start, strlen(start)) != 0)
        fail_msg("expected %s, not %s", start, message);
}

static void assert_is_example(const char *source)
{
    if (!parse_slice(slice_of(source)))
        fail_msg("%s", message);
    assert_int_equal(plan.reserve, 256 * MIB);
    assert_int_equal(plan.touch, 4097);
    assert_int_equal(plan.match_count, 2);
    assert_true(plan.matches[0] == MIB && plan.matches[1] == 70000);
    assert_int_equal(plan.pool_count, 2);
    assert_true(plan.pools[0].count == 2 && plan.pools[0].type.kind == TARN_KIND_F32);
    assert_true(plan.pools[0].type.dims[0] == 16 && plan.pools[0].type.size == 64000);
    assert_true(plan.pools[1].count == 1 && plan.pools[1].type.kind == TARN_KIND_BYTES);
    assert_int_equal(plan.pools[1].type.size, 4 * MIB);
}

#define EXAMPLE(end)                                                                       \
    "tarn-plan 1" end "reserve 256M" end "touch 4097" end "match 1M" end "match 70000" end \
    "pool 2 f32[16,1000]" end "pool 1 4M"

TEST(a_plan_reads_with_any_line_ending_and_a_byte_order_mark)
{
    assert_is_example(EXAMPLE("\n"));
    assert_is_example(EXAMPLE("\r\n") "\r\n");
    assert_is_example(EXAMPLE("\r") "\r");
    assert_is_example("\xef\xbb\xbf" EXAMPLE("\r\n"));
}

TEST(a_plan_takes_what_people_type)
{
    assert_is_example(
        "# by hand\n\n  TARN-PLAN\t1\nReserve = 256 MiB # why\ntouch=4097\n"
        "match: 1m\nmatch : 70000\npool  2  F32 [ 16, 1000 ]\npool\t1 bytes[4194304]");
}

TEST(a_plan_reads_as_a_spreadsheet_saves_it)
{
    assert_is_example("\"# made, by hand\";;\r\ntarn-plan;1;\r\n;;\r\nreserve;\"256 MiB\";\r\n"
                      "touch,4097,,\r\n\"match 1M\"\r\nmatch\t70000\t\r\n"
                      "pool,2,\"f32[16,1000]\"\r\npool;1;4M");
    assert_refused("tarn-plan 1\nreserve;1,5M", "serve.plan:2: \"1 5M\" is not a size");
    assert_refused("tarn-plan 1\nreserve 1,024", "serve.plan:2: \"1 024\" is not a size");
}

static void assert_is_steps(const char *source)
{
    static const struct plan_step STEPS[] = {{3 * MIB, 0}, {70000, PLAN_APART}, {MIB, 4 * MIB}};
    if (!parse_slice(slice_of(source)))
        fail_msg("%s", message);
    assert_true(plan.step_count == 3 && plan.cycle_length == 2 && plan.expect == 95);
    assert_memory_equal(plan.steps, STEPS, sizeof STEPS);
    assert_memory_equal(plan.by_size, ((uint16_t[]){1, 2, 0}), 3 * sizeof(uint16_t));
    assert_int_equal(plan.height, 5 * MIB);
}

TEST(steps_read_as_typed_and_as_written)
{
    char buffer[1024];
    struct text text = TEXT_OVER(buffer);
    assert_is_steps("tarn-plan 2\nStep 3 MiB  AT 0\nCYCLE\nstep;70000;apart;\nexpect: 95 %\n"
                    "step\t1m\tat\t4096 K");
    plan_format(&plan, &text);
    plan_format_steps(&plan, &text);
    assert_is_steps(buffer);
}

TEST(a_bad_step_is_named_by_file_and_line)
{
    assert_refused("tarn-plan 2\nstep 1M 2M", "serve.plan:2: \"1M 2M\" is not a step");
    assert_refused("tarn-plan 2\nstep 1M apart 2M", "serve.plan:2: \"1M apart 2M\" is not a step");
    assert_refused("tarn-plan 2\nstep 1M at", "serve.plan:2: \"\" is not a size");
    assert_refused("tarn-plan 2\nstep 1M at -4", "serve.plan:2: \"-4\" is not a size");
    assert_refused("tarn-plan 2\nstep 1M at 600000T", "serve.plan:2: \"1M at 600000T\" is beyond");
    assert_refused("tarn-plan 2\ncycle\ncycle", "serve.plan:3: \"cycle\" is given twice");
    assert_refused("tarn-plan 2\ncycle 4", "serve.plan:2: \"4\" follows \"cycle\"");
    assert_refused("tarn-plan 2\nexpect 101%", "serve.plan:2: \"101%\" is not a whole percentage");
}

TEST(a_bare_plan_reserves_nothing_and_touches_all)
{
    assert_true(parse_slice(slice_of("tarn-plan 1")));
    assert_true(plan.reserve == 0 && plan.match_count == 0 && plan.pool_count == 0);
    assert_int_equal(plan.touch, PLAN_TOUCH_ALL);
}

TEST(a_written_plan_reads_back)
{
    char buffer[1024];
    struct text text = TEXT_OVER(buffer);
    assert_is_example(EXAMPLE("\n"));
    plan_format(&plan, &text);
    assert_false(text.cut);
    assert_is_example(buffer);
}

TEST(a_bad_plan_line_is_named_by_file_and_line)
{
    assert_refused("tarn-plan 1\r\n\r\n# note\r\nreserve 25O MiB\r\n",
                   "serve.plan:4: \"25O MiB\" is not a size (examples: 4096, 64K, 256MiB)");
    assert_refused("tarn-plan 1\n\rreserv 1M", "serve.plan:3: \"reserv\" is not a plan setting");
    assert_refused("tarn-plan 1\nmatch", "serve.plan:2: \"\" is not a size");
    assert_refused("tarn-plan 1\ntouch 1\ntouch 1", "serve.plan:3: \"touch\" is given twice");
    assert_refused("tarn-plan 1\nreserve 1\nreserve 2", "serve.plan:3: \"reserve\" is given twice");
    assert_refused("tarn-plan 1\npool f32[4]", "serve.plan:2: \"f32[4]\" is not a count");
    assert_refused("tarn-plan 1\npool 4097 1M", "serve.plan:2: \"4097\" is not a count");
}

TEST(a_bad_pool_type_is_refused)
{
    static const char *const types[] = {
        "",
        "0",
        "f32",
        "f32[]",
        "f32[0]",
        "f32[4",
        "f32[4]x",
        "f32[-4]",
        "f32[4,,4]",
        "f32[4,]",
        "f33[4]",
        "[4]",
        "f32[1.5]",
        "bytes[65,536]",
        "u8[1,1,1,1,1,1,1,1,1,1,1,1,1]",
        "u8[4294967296,4294967296]",
        "u8[9223372036854775808]",
        "u8[1152921504606846976]",
    };
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        char source[128];
        char expected[128];
        struct text texts[] = {TEXT_OVER(source), TEXT_OVER(expected)};
        text_add(&texts[0], "tarn-plan 1\npool 1 %s", types[index]);
        text_add(&texts[1], "serve.plan:2: \"%s\" is not a type", types[index]);
        assert_refused(source, expected);
    }
}

TEST(a_file_that_is_no_plan_of_ours_is_refused)
{
    assert_refused("", "serve.plan: holds no plan");
    assert_refused("# nothing\n", "serve.plan: holds no plan");
    assert_refused("reserve 1M", "serve.plan:1: \"reserve\" does not start a plan");
    assert_refused("tarn-plan 0", "serve.plan:1: \"0\" is not a plan version");
    assert_refused("tarn-plan 3\nnovelty 1", "serve.plan:1: \"3\" is a newer plan version");
    assert_refused("\xff\xfet", "serve.plan:1: the file is UTF-16");
    assert_refused("\177ELF\2\1\1", "serve.plan:1: \"?ELF???\" does not start a plan");
}

/* Checks that `most` such lines are taken, and no more. */
static void assert_most_lines(const char *line, size_t most, const char *refusal)
{
    static char buffer[PLAN_MAX_SIZE + 2];
    struct text text = TEXT_OVER(buffer);
    text_add(&text, "tarn-plan 1\n");
    for (size_t count = 0; count < most; count++)
        text_add(&text, "%s", line);
    assert_true(parse_slice(slice_of(buffer)));
    text_add(&text, "%s", line);
    assert_refused(buffer, refusal);
}

TEST(a_plan_past_a_limit_is_refused)
{
    assert_most_lines("match 1M\n", PLAN_MAX_MATCHES, "serve.plan:18: \"1M\" is one match line");
    assert_most_lines("pool 1 1M\n", PLAN_MAX_POOLS, "serve.plan:66: \"1 1M\" is one pool line");
    assert_most_lines("step 1M apart\n", PLAN_MAX_STEPS,
                      "serve.plan:16386: \"1M apart\" is one step");
    assert_most_lines("#", PLAN_MAX_SIZE - strlen("tarn-plan 1\n"), "serve.plan: too big");
}

TEST(a_reserve_for_an_own_pool_keeps_every_property_of_its_type)
{
    static const char *const LINES[] = {
        "own-pool a 2 f32[2,3]\n",
        "own-pool @1 1 qi8[2,3] strides[-1,2] align 128 quantised[1056964608,-7]\n",
        "own-pool b 1 f64[] scalar\n",
        "own-pool b 1 u8[4,4] untyped\n",
        "own-workspace a/b.c-d_e 4M\n",
    };
    for (size_t index = 0; index < COUNT_OF(LINES); index++) {
        char buffer[512];
        struct text text = TEXT_OVER(buffer);
        text_add(&text, "tarn-plan 2\n%s", LINES[index]);
        assert_true(parse_slice(slice_of(buffer)));
        text = TEXT_OVER(buffer);
        plan_format_own(&plan, &text);
        assert_non_null(strstr(buffer, LINES[index]));
    }
    assert_true(
        parse_slice(slice_of("tarn-plan 2\nOwn-Pool,\"Frames\",2,qi8[2] quantised[1056964608,1]")));
    assert_string_equal(plan.own[0].name, "frames");
    assert_true(plan.own[0].type.scale == 0.5F && plan.own[0].type.zero_point == 1);
}

TEST(a_bad_line_for_an_own_pool_or_workspace_is_refused)
{
    assert_refused("tarn-plan 2\nown-workspace 4M", "serve.plan:2: \"4M\" lacks a reserve");
    assert_refused("tarn-plan 2\nown-workspace a 4X", "serve.plan:2: \"4X\" is not a size");
    assert_refused("tarn-plan 2\nown-pool a u8[2]", "serve.plan:2: \"u8[2]\" is not a count");
    static const char *const TYPES[] = {"",
                                        "u8[0]",
                                        "u8[2] strides[1,1]",
                                        "u8[2] wide",
                                        "u8[2] align 3",
                                        "u8[2] strides[1",
                                        "u8[2] scalar",
                                        "f32[2] quantised[1056964608,0]"};
    for (size_t index = 0; index < COUNT_OF(TYPES); index++) {
        char buffer[128];
        struct text text = TEXT_OVER(buffer);
        text_add(&text, "tarn-plan 2\nown-pool a 1 %s", TYPES[index]);
        assert_refused(buffer, "serve.plan:2: ");
        assert_non_null(strstr(message, "is not a type"));
    }
    assert_most_lines("own-workspace a 1M\n", PLAN_MAX_OWN, "serve.plan:1026: \"a 1M\" is one own");
}
