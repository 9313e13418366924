#include "format/plan.h"

#include <string.h>

#define SIGNATURE "tarn-plan"
#define QUOTED(token) #token
#define DIGITS_OF(number) QUOTED(number)
#define FIRST_LINE SIGNATURE " " DIGITS_OF(PLAN_VERSION)
#define LONGEST_LINE 512 /* without its comment */

struct parser {
    struct plan *plan;
    const char *name;
    struct text *error;
    size_t line;
    bool has_version;
    bool has_reserve;
    bool has_touch;
    bool has_limit;
    bool has_expect;
    bool has_cycle;
};

void plan_clear(struct plan *plan)
{
    memset(plan, 0, offsetof(struct plan, steps));
    plan->touch = PLAN_TOUCH_ALL;
}

static bool sorts_before(const struct plan *plan, size_t a, size_t b)
{
    return plan->steps[a].size != plan->steps[b].size ? plan->steps[a].size < plan->steps[b].size
                                                      : a < b;
}

void plan_index(struct plan *plan)
{
    plan->height = 0;
    for (size_t number = 0; number < plan->step_count; number++) {
        const struct plan_step *step = &plan->steps[number];
        if (step->offset != PLAN_APART)
            plan->height = max_size(plan->height, step->offset + step->size);
        plan->by_size[number] = (uint16_t)number;
    }
    /* Shell's sort, since qsort may allocate. */
    for (size_t gap = plan->step_count; gap > 1;) {
        gap = gap / 3 + 1;
        for (size_t index = gap; index < plan->step_count; index++) {
            uint16_t number = plan->by_size[index];
            size_t at = index;
            for (; at >= gap && sorts_before(plan, number, plan->by_size[at - gap]); at -= gap)
                plan->by_size[at] = plan->by_size[at - gap];
            plan->by_size[at] = number;
        }
    }
}

static bool refuse(struct parser *parser, struct slice value, const char *cause)
{
    value = slice_trim(value);
    text_add(parser->error, "%s:%zu: ", parser->name, parser->line);
    text_add_quoted(parser->error, value.data, value.length);
    text_add(parser->error, " %s", cause);
    return false;
}

static bool parse_version(struct parser *parser, struct slice key, struct slice value)
{
    uint64_t version;
    if (!slice_is(key, SIGNATURE))
        return refuse(parser, key, "does not start a plan (expected \"" FIRST_LINE "\")");
    if (!parse_count(value, &version) || version == 0)
        return refuse(parser, value, "is not a plan version (expected \"" FIRST_LINE "\")");
    if (version > PLAN_VERSION)
        return refuse(parser, value, "is a newer plan version than this tarn reads; upgrade tarn");
    parser->has_version = true;
    return true;
}

static bool parse_plan_size(struct parser *parser, struct slice value, uint64_t *size)
{
    return parse_size(value, size) || refuse(parser, value, "is not " PARSE_SIZE_HINT);
}

static bool first_mention(struct parser *parser, struct slice key, bool *seen)
{
    if (*seen)
        return refuse(parser, key, "is given twice; keep one");
    *seen = true;
    return true;
}

static bool parse_pool(struct parser *parser, struct slice value)
{
    struct plan *plan = parser->plan;
    if (plan->pool_count == PLAN_MAX_POOLS)
        return refuse(parser, value, "is one pool line too many (at most 64)");
    struct plan_pool *pool = &plan->pools[plan->pool_count];
    struct slice count = slice_split(&value, " \t");
    if (!parse_count(count, &pool->count) || pool->count > PLAN_MAX_POOL_COUNT)
        return refuse(parser, count, "is not a count up to 4096 (example: pool 2 f32[16,1000])");
    if (!type_parse(value, &pool->type) || pool->type.size == 0 || pool->type.size >= SIZE_CEILING)
        return refuse(parser, value, "is not a type (examples: f32[16,1000], bytes[65536], 4M)");
    plan->pool_count++;
    return true;
}

static bool parse_own(struct parser *parser, struct slice value, bool is_pool)
{
    struct plan *plan = parser->plan;
    if (plan->own_count == PLAN_MAX_OWN)
        return refuse(parser, value, "is one own-pool or own-workspace too many (at most 1024)");
    struct plan_own *line = &plan->own[plan->own_count];
    struct slice name = slice_split(&value, " \t");
    value = slice_trim(value);
    if (value.length == 0)
        return refuse(parser, name,
                      "lacks a reserve (examples: own-workspace scratch 4M, own-pool frames 2 "
                      "u8[480,640])");
    object_name_set(line->name, name);
    line->is_pool = is_pool;
    if (is_pool) {
        struct slice count = slice_split(&value, " \t");
        if (!parse_count(count, &line->amount) || line->amount > PLAN_MAX_OWN_COUNT)
            return refuse(parser, count,
                          "is not a count up to 1000000 (example: own-pool frames 2 u8[480,640])");
        if (!full_type_parse(value, &line->type))
            return refuse(parser, value,
                          "is not a type (examples: f32[16,1000], u8[8,3] strides[1,8] align 128)");
    } else if (!parse_plan_size(parser, value, &line->amount)) {
        return false;
    }
    plan->own_count++;
    return true;
}

/* Cuts the text before `word`, and returns what came after that. */
static bool split_at_word(struct slice *text, const char *word, struct slice *after)
{
    for (*after = *text; after->length != 0;) {
        const char *start = after->data;
        if (slice_is(slice_split(after, " \t"), word)) {
            text->length = (size_t)(start - text->data);
            return true;
        }
    }
    return false;
}

static bool parse_step(struct parser *parser, struct slice value)
{
    struct plan *plan = parser->plan;
    if (plan->step_count == PLAN_MAX_STEPS)
        return refuse(parser, value, "is one step too many (at most 16384)");
    struct plan_step *step = &plan->steps[plan->step_count];
    struct slice size = value;
    struct slice place;
    step->offset = PLAN_APART;
    bool has_offset = split_at_word(&size, "at", &place);
    if (!has_offset && (!split_at_word(&size, "apart", &place) || slice_trim(place).length != 0))
        return refuse(parser, value, "is not a step (examples: step 4M at 16M, step 64K apart)");
    if (!parse_plan_size(parser, size, &step->size) ||
        (has_offset && !parse_plan_size(parser, place, &step->offset)))
        return false;
    if (step->size >= SIZE_CEILING / 2 || (has_offset && step->offset >= SIZE_CEILING / 2))
        return refuse(parser, value, "is beyond any address space");
    plan->step_count++;
    plan->cycle_length += parser->has_cycle;
    return true;
}

static bool parse_expect(struct parser *parser, struct slice value)
{
    struct slice number = value;
    number.length -= number.length != 0 && number.data[number.length - 1] == '%';
    return (parse_count(number, &parser->plan->expect) && parser->plan->expect <= 100) ||
           refuse(parser, value, "is not a whole percentage (example: expect 95%)");
}

/* A spreadsheet quotes cells, and puts commas or semicolons between and after them. */
static struct slice undo_spreadsheet(struct slice line, char *plain)
{
    bool in_dims = false;
    for (size_t at = 0; at < line.length; at++) {
        char letter = line.data[at];
        in_dims = letter == '[' || (in_dims && letter != ']');
        if (letter == ',' || letter == ';')
            letter = in_dims ? ',' : ' ';
        plain[at] = (char)(letter == '"' ? ' ' : letter);
    }
    return slice_trim((struct slice){plain, line.length});
}

static bool parse_line(struct parser *parser, struct slice line)
{
    struct plan *plan = parser->plan;
    char plain[LONGEST_LINE];
    struct slice value = slice_trim(slice_split(&line, "#"));
    if (value.length > sizeof plain)
        return refuse(parser, value, "is too long for a line of a plan");
    value = undo_spreadsheet(value, plain);
    if (value.length == 0)
        return true;
    struct slice key = slice_split(&value, " \t=:");
    value = slice_trim(value);
    if (value.length != 0 && (value.data[0] == '=' || value.data[0] == ':'))
        value = slice_trim((struct slice){value.data + 1, value.length - 1});

    if (!parser->has_version)
        return parse_version(parser, key, value);
    if (slice_is(key, "reserve"))
        return first_mention(parser, key, &parser->has_reserve) &&
               parse_plan_size(parser, value, &plan->reserve);
    if (slice_is(key, "touch"))
        return first_mention(parser, key, &parser->has_touch) &&
               parse_plan_size(parser, value, &plan->touch);
    if (slice_is(key, "limit"))
        return first_mention(parser, key, &parser->has_limit) &&
               parse_plan_size(parser, value, &plan->limit);
    if (slice_is(key, "pool"))
        return parse_pool(parser, value);
    if (slice_is(key, "own-pool") || slice_is(key, "own-workspace"))
        return parse_own(parser, value, slice_is(key, "own-pool"));
    if (slice_is(key, "step"))
        return parse_step(parser, value);
    if (slice_is(key, "expect"))
        return first_mention(parser, key, &parser->has_expect) && parse_expect(parser, value);
    if (slice_is(key, "cycle"))
        return first_mention(parser, key, &parser->has_cycle) &&
               (value.length == 0 ||
                refuse(parser, value, "follows \"cycle\", which stands alone"));
    if (!slice_is(key, "match"))
        return refuse(parser, key,
                      "is not a plan setting (reserve, touch, limit, match, pool, step, cycle, "
                      "expect, own-pool, own-workspace)");
    if (plan->match_count == PLAN_MAX_MATCHES)
        return refuse(parser, value, "is one match line too many (at most 16)");
    return parse_plan_size(parser, value, &plan->matches[plan->match_count++]);
}

static bool skip_prefix(struct slice *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->data, prefix, length) != 0)
        return false;
    *text = (struct slice){text->data + length, text->length - length};
    return true;
}

bool plan_parse(struct slice text, const char *name, struct plan *plan, struct text *error)
{
    plan_clear(plan);
    if (text.length > PLAN_MAX_SIZE) {
        text_add(error, "%s: too big for a plan (at most 1 MiB)", name);
        return false;
    }
    if (skip_prefix(&text, "\xff\xfe") || skip_prefix(&text, "\xfe\xff")) {
        text_add(error, "%s:1: the file is UTF-16; save it as UTF-8", name);
        return false;
    }
    skip_prefix(&text, "\xef\xbb\xbf");

    struct parser parser = {.plan = plan, .name = name, .error = error};
    while (text.length != 0) {
        parser.line++;
        struct slice line = slice_split(&text, "\r\n");
        if (text.data[-1] == '\r')
            skip_prefix(&text, "\n");
        if (!parse_line(&parser, line))
            return false;
    }
    if (!parser.has_version)
        text_add(error, "%s: holds no plan (write one with tarn tune)", name);
    plan_index(plan);
    return parser.has_version;
}

static void add_size_line(struct text *text, const char *key, uint64_t size)
{
    text_add(text, "%s ", key);
    text_add_exact_size(text, size);
    text_add(text, "\n");
}

void plan_format(const struct plan *plan, struct text *text)
{
    text_add(text, FIRST_LINE "\n");
    text_add(text, "\n# The workspace's reserve: touched in advance, and kept while idle.\n");
    add_size_line(text, "reserve", plan->reserve);
    if (plan->touch != PLAN_TOUCH_ALL) {
        text_add(text, "\n# Touch only this much of it: the rest may be used sparsely.\n");
        add_size_line(text, "touch", plan->touch);
    }
    if (plan->limit != 0) {
        text_add(text, "\n# What does not fit in a workspace of this size spills.\n");
        add_size_line(text, "limit", plan->limit);
    }

    if (plan->match_count != 0)
        text_add(text, "\n# Only a process that asks for all these sizes takes the reserve.\n");
    for (size_t index = 0; index < plan->match_count; index++)
        add_size_line(text, "match", plan->matches[index]);

    if (plan->expect != 0) {
        text_add(text, "\n# This share of the bytes followed the steps. Under half of it, the plan "
                       "is stale.\n");
        text_add(text, "expect %lu%%\n", plan->expect);
    }

    if (plan->pool_count != 0)
        text_add(text, "\n# The pool's reserves, out of the workspace's: pool COUNT TYPE\n");
    for (size_t index = 0; index < plan->pool_count; index++) {
        text_add(text, "pool %lu ", plan->pools[index].count);
        type_format(&plan->pools[index].type, text);
        text_add(text, "\n");
    }
}

void plan_format_own(const struct plan *plan, struct text *text)
{
    if (plan->own_count != 0)
        text_add(text, "\n# What the program's own pools and workspaces take as they are created:\n"
                       "# own-pool NAME COUNT TYPE, and own-workspace NAME SIZE\n");
    for (const struct plan_own *line = plan->own; line < plan->own + plan->own_count; line++) {
        if (line->is_pool) {
            text_add(text, "own-pool %s %lu ", line->name, line->amount);
            full_type_format(&line->type, text);
        } else {
            text_add(text, "own-workspace %s ", line->name);
            text_add_exact_size(text, line->amount);
        }
        text_add(text, "\n");
    }
}

void plan_format_steps(const struct plan *plan, struct text *text)
{
    for (size_t number = 0; number < plan->step_count; number++) {
        const struct plan_step *step = &plan->steps[number];
        if (number == plan->step_count - plan->cycle_length)
            text_add(text, "\n# The allocations that repeat.\ncycle\n");
        else if (number == 0)
            text_add(
                text,
                "\n# Allocations that come once, in order, and their offsets in the workspace.\n");
        text_add(text, "step ");
        text_add_exact_size(text, step->size);
        text_add(text, step->offset == PLAN_APART ? " apart" : " at ");
        if (step->offset != PLAN_APART)
            text_add_exact_size(text, step->offset);
        text_add(text, "\n");
    }
}
