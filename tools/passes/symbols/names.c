/* Turns a symbol into the names that people read. */
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "passes/symbols/parts.h"
#include "util/words.h"

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)::"

/* The length of an operator's name at `at`, whose brackets are part of it, or 0. */
static size_t operator_length(const char *at)
{
    if (!starts_with(at, OPERATOR))
        return 0;
    const char *sign = at + strlen(OPERATOR);
    static const char *const PAIRS[] = {"()", "[]", " new[]", " delete[]", NULL};
    for (const char *const *pair = PAIRS; *pair != NULL; pair++)
        if (starts_with(sign, *pair))
            return strlen(OPERATOR) + strlen(*pair);
    return strlen(OPERATOR) + strspn(sign, "<>=-");
}

/* Drops template arguments, parameters, ABI tags and anonymous namespaces, in place. */
static void shorten(char *name)
{
    char *out = name;
    size_t depth = 0;
    for (const char *at = name; *at != '\0';) {
        size_t length = operator_length(at);
        if (length != 0) {
            memmove(out, at, depth == 0 ? length : 0);
            out += depth == 0 ? length : 0;
            at += length;
        } else if (starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (starts_with(at, " const::")) {
            at += strlen(" const");
        } else if (strchr("<([", *at) != NULL) {
            depth++;
            at++;
        } else if (strchr(">)]", *at) != NULL && depth != 0) {
            depth--;
            at++;
        } else if (depth == 0) {
            *out++ = *at++;
        } else {
            at++;
        }
    }
    /* A name that is all brackets is left as it was. */
    if (out != name)
        *out = '\0';
}

void frame_set_names(struct frame *frame, const char *symbol, struct intern *strings)
{
    char *plain = must_copy(symbol, strcspn(symbol, "@"));
    char *full = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS);
    char *brief = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP);
    frame->function = intern_string(strings, full != NULL ? full : plain);

    /* The compiler's own copies of a C function are still that function. */
    static const char *const CLONES[] = {".constprop", ".isra",     ".part",
                                         ".cold",      ".lto_priv", NULL};
    for (const char *const *clone = CLONES; *clone != NULL; clone++) {
        char *suffix = strstr(plain, *clone);
        if (suffix != NULL && suffix != plain)
            *suffix = '\0';
    }
    char *name = brief != NULL ? brief : plain;
    shorten(name);
    frame->name = intern_string(strings, name);
    free(brief);
    free(full);
    free(plain);
}
