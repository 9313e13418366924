#include "heap/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "system/say.h"
#include "system/sys.h"

#define ORIGIN_PREFIX ORIGIN_VARIABLE "="

struct settings settings;

static char origin[sizeof ORIGIN_PREFIX + RUN_TOKEN_LENGTH + 1 + PATH_MAX];
static bool warned;

/* Shells replace getenv and setenv with functions that do not work before main. */
static const char *find_variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return NULL;
}

static void export_origin(void)
{
    size_t count = 0;
    while (environ[count] != NULL)
        count++;
    char **entries = sys_map((count + 2) * sizeof *entries);
    if (entries == NULL)
        return;
    memcpy(entries, environ, count * sizeof *entries);
    entries[count] = origin;
    environ = entries;
}

/* Returns the folder that relative paths start from. */
static const char *load_origin(void)
{
    const char *inherited = find_variable(ORIGIN_VARIABLE);
    settings.is_first = inherited == NULL || strcspn(inherited, ":") != RUN_TOKEN_LENGTH ||
                        inherited[RUN_TOKEN_LENGTH] != ':';
    struct text text = TEXT_OVER(origin);
    if (settings.is_first) {
        uint64_t token = scramble(sys_wall_clock() ^ (uint64_t)getpid() << 40);
        text_add(&text, ORIGIN_PREFIX "%lx:", token | UINT64_C(1) << 63);
        if (syscall(SYS_getcwd, origin + text.length, PATH_MAX) < 0)
            text_add(&text, ".");
    } else {
        text_add(&text, ORIGIN_PREFIX "%s", inherited);
    }
    memcpy(settings.run, origin + strlen(ORIGIN_PREFIX), RUN_TOKEN_LENGTH);
    return origin + strlen(ORIGIN_PREFIX) + RUN_TOKEN_LENGTH + 1;
}

static void warn(const char *subject, const char *cause, const char *outcome)
{
    warned = true;
    if (settings.is_first)
        say("%s%s%s; %s", subject, *subject != '\0' ? ": " : "", cause, outcome);
}

/* A copy, since programs overwrite their environment to set their title. */
static const char *keep_path(const char *folder, const char *path)
{
    size_t size = strlen(folder) + strlen(path) + 2;
    char *kept = sys_map(size);
    if (kept != NULL) {
        struct text text = text_over(kept, size);
        text_add(&text, "%s%s%s", *path == '/' ? "" : folder, *path == '/' ? "" : "/", path);
    }
    return kept;
}

static void load_plan(const char *path)
{
    static struct plan plan;
    char *buffer = sys_map(PLAN_MAX_SIZE + 1);
    if (buffer == NULL)
        return;
    char cause[512];
    struct text error = TEXT_OVER(cause);
    struct slice text = sys_read_file(path, buffer, PLAN_MAX_SIZE + 1);
    if (text.data == NULL)
        warn(path, error_text(errno), "running without the plan");
    else if (!plan_parse(text, path, &plan, &error))
        warn("", cause, "running without the plan");
    else
        settings.plan = &plan;
    sys_unmap(buffer, PLAN_MAX_SIZE + 1);
}

void settings_load(void)
{
    struct options *options = &settings.options;
    *options = OPTION_DEFAULTS;
    /* In a setuid process the variables are the unprivileged caller's. */
    if (getauxval(AT_SECURE) != 0)
        return;

    const char *folder = load_origin();
    for (const struct option_row *row = OPTION_TABLE; row->name != NULL; row++) {
        const char *value = find_variable(row->variable);
        if (value == NULL || *value == '\0')
            continue;
        if (row->syntax == SYNTAX_PATH)
            value = keep_path(folder, value);
        char cause[256];
        struct text error = TEXT_OVER(cause);
        if (value != NULL && !option_set(options, row, value, &error))
            warn(row->variable, cause, "using the default");
    }
    if (options->observe && options->guard) {
        warn("TARN_GUARD", "cannot guard buffers that are only observed", "not guarding");
        options->guard = false;
    }
    if (options->observe)
        options->small = SMALL_NEXT;
    if (options->plan != NULL)
        load_plan(options->plan);

    bool children_care = warned || options->plan != NULL || options->stats != NULL ||
                         options->record != NULL || options->summary;
    if (settings.is_first && children_care)
        export_origin();
}
