/* Says what each site is: the frame that it is named after, its operator, and whether its buffers
 * are scratch memory. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "passes/symbols/parts.h"
#include "util/files.h"
#include "util/words.h"

#define OPERATOR_PREFIX "at::_ops::"

/* How much a line of Python tells its reader, by where its file lies. */
enum relevance {
    RELEVANCE_NOTHING,
    RELEVANCE_STANDARD,
    RELEVANCE_FRAMEWORK,
    RELEVANCE_PACKAGE, /* such as the code of a model */
    RELEVANCE_USER
};

static const struct frame NO_STACK = {.name = "(no stack)"};

static enum relevance relevance_of(const char *file)
{
    const char *package = strstr(file, "site-packages/");
    package = package != NULL ? package : strstr(file, "dist-packages/");
    if (package != NULL)
        return patterns_match(
                   "torch/* numpy/* tensorflow/* keras/* onnxruntime/* openvino/* jax/* jaxlib/*",
                   strchr(package, '/') + 1)
                   ? RELEVANCE_FRAMEWORK
                   : RELEVANCE_PACKAGE;
    /* A script in bin/ with no suffix only launches an installed package. */
    bool launches = strstr(file, "/bin/") != NULL && strchr(path_name(file), '.') == NULL;
    bool standard = patterns_match("<frozen* <shim> */lib/python3*/* */lib64/python3*/*", file);
    return standard || launches ? RELEVANCE_STANDARD : RELEVANCE_USER;
}

/* What a location says of every site that passes through it, worked out once. */
struct location_traits {
    enum relevance relevance;
    const char *operator_name;
    bool is_scratch;
    const struct frame *first_meaningful;
};

/* "at::_ops::add_Tensor::call" is "aten::add": the overload's name follows an underscore. */
static const char *operator_of(const char *function, struct intern *strings)
{
    static const char OVERLOADS[] =
        "_dtype* _memory_format _dim* _int _ints _using_ints _out _vec _default _self* _device "
        "_other _generator* _padding _input _names _start* _low* _str* _tensor";
    const char *name = function + strlen(OPERATOR_PREFIX);
    char *full = must_format("aten::%.*s", (int)strcspn(name, ":"), name);
    for (char *at = full + strlen("aten::") + (*name == '_'); *at != '\0'; at++) {
        if (*at == '_' && (isupper((unsigned char)at[1]) || patterns_match(OVERLOADS, at)) &&
            !starts_with(at, "_strided")) {
            *at = '\0';
            break;
        }
    }
    const char *kept = intern_string(strings, full);
    free(full);
    return kept;
}

static struct location_traits traits_of(const struct location *location, struct intern *strings)
{
    struct location_traits traits = {0};
    for (size_t index = 0; index < location->frames.count; index++) {
        const struct frame *frame = &location->frames.items[index];
        if (frame->is_python) {
            traits.relevance = relevance_of(frame->file != NULL ? frame->file : "");
            continue;
        }
        if (starts_with(frame->name, OPERATOR_PREFIX))
            traits.operator_name = operator_of(frame->name, strings);
        traits.is_scratch |= patterns_match("dnnl* ideep::*", frame->name);
        /* The entry point is below every stack, and tells none apart. */
        if (traits.first_meaningful == NULL && !frame->is_wrapper &&
            strcmp(frame->name, "_start") != 0)
            traits.first_meaningful = frame;
    }
    if (location->module != NULL)
        traits.is_scratch |=
            patterns_match("libdnnl* libmkldnn*", path_name(location->module->path));
    return traits;
}

static void name_site(const struct sites *sites, const struct location_traits *all_traits,
                      struct site *site)
{
    enum relevance best = RELEVANCE_NOTHING;
    bool in_scratch = false;
    size_t callers = 0;
    site->named_after = NULL;
    for (size_t level = 0; level < site->depth; level++) {
        const struct location_traits *traits = &all_traits[site->locations[level]];
        const struct frame *frame = sites->locations.items[site->locations[level]].frames.items;
        if (traits->relevance > best) {
            best = traits->relevance;
            site->named_after = frame;
        } else if (traits->relevance == RELEVANCE_USER && frame->file != NULL &&
                   callers < SITE_CALLERS) {
            site->callers[callers++] = frame;
        }
        if (best != RELEVANCE_NOTHING)
            continue;
        /* Operators call each other, and the outermost is the one that the program asked for. */
        if (traits->operator_name != NULL)
            site->operator_name = traits->operator_name;
        if (site->named_after == NULL)
            site->named_after = traits->first_meaningful;
        in_scratch |= traits->is_scratch;
    }
    if (site->named_after == NULL)
        site->named_after =
            site->depth != 0 ? sites->locations.items[site->locations[0]].frames.items : &NO_STACK;
    const uint64_t *of = site->usage.of;
    site->is_scratch = in_scratch && of[FIGURE_TYPED_BYTES] < of[FIGURE_REQUESTED_BYTES];
}

void sites_name(struct sites *sites)
{
    wrappers_infer(sites);
    struct location_traits *all_traits = must_alloc(sites->locations.count, sizeof *all_traits);
    for (size_t index = 0; index < sites->locations.count; index++)
        all_traits[index] = traits_of(&sites->locations.items[index], &sites->strings);
    for (size_t index = 0; index < sites->all.count; index++)
        name_site(sites, all_traits, sites->all.items[index]);
    free(all_traits);
}
