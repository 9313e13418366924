#include "process/settings.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/auxv.h>

#include "heap/small_cache.h"
#include "os/log.h"
#include "os/sys.h"

#define ORIGIN_PREFIX ORIGIN_VARIABLE "="

struct settings settings;

/* Composed here if no `tarn` command has set it. */
static char own_origin[sizeof ORIGIN_PREFIX + ORIGIN_TOKEN_LENGTH + 1 + PATH_MAX];
static bool warned;

/* Shells replace getenv and setenv with functions that do not work before main. */
static char *find_variable(const char *name)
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
    entries[count] = own_origin;
    environ = entries;
}

/* Returns the folder that relative paths start from. */
static const char *load_origin(void)
{
    char *origin = find_variable(ORIGIN_VARIABLE);
    if (origin == NULL || strlen(origin) <= ORIGIN_TOKEN_LENGTH ||
        strspn(origin, "0123456789abcdef") != ORIGIN_TOKEN_LENGTH) {
        static char folder[PATH_MAX] = ".";
        syscall(SYS_getcwd, folder, sizeof folder);
        struct text text = TEXT_OVER(own_origin);
        text_add(&text, ORIGIN_PREFIX);
        origin = own_origin + text.length;
        origin_compose(&text, sys_wall_clock() ^ (uint64_t)getpid() << 40, folder);
    }
    settings.is_first = origin[ORIGIN_TOKEN_LENGTH] == ORIGIN_FRESH;
    /* In place, as some runtimes (Go) read the environment from the stack, not from libc. */
    if (settings.is_first)
        origin[ORIGIN_TOKEN_LENGTH] = ORIGIN_TAKEN;
    memcpy(settings.run, origin, ORIGIN_TOKEN_LENGTH);
    return origin + ORIGIN_TOKEN_LENGTH + 1;
}

static void warn(const char *subject, const char *cause, const char *outcome)
{
    warned = true;
    if (settings.is_first)
        log_line("%s%s%s; %s", subject, *subject != '\0' ? ": " : "", cause, outcome);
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
    struct slice text = proc_read_file(path, buffer, PLAN_MAX_SIZE + 1);
    if (text.data == NULL)
        warn(path, error_text(errno), "running without the plan");
    else if (!plan_parse(text, path, &plan, &error))
        warn("", cause, "running without the plan");
    else
        settings.plan = &plan;
    sys_unmap(buffer, PLAN_MAX_SIZE + 1);
}

#define LARGEST_MMAP_THRESHOLD (32 * MIB) /* that mallopt takes */

bool settings_note_mallopt(int parameter, size_t value)
{
    static bool never_trims, never_maps, seldom_maps;
    if (parameter == M_PERTURB && value != 0)
        small_caches_stop();
    else if (parameter == M_TRIM_THRESHOLD)
        STORE(never_trims, value >= GIB);
    else if (parameter == M_MMAP_MAX)
        STORE(never_maps, value == 0);
    else if (parameter == M_MMAP_THRESHOLD)
        STORE(seldom_maps, value >= LARGEST_MMAP_THRESHOLD);
    return LOAD(never_trims) && (LOAD(never_maps) || LOAD(seldom_maps));
}

/* As glibc reads it: in any base of C's, and wrapped if it is negative. */
static size_t tunable_value(struct slice text)
{
    bool is_hex = text.length > 2 && text.data[0] == '0' && (text.data[1] | ' ') == 'x';
    size_t base = is_hex ? 16 : text.data[0] == '0' ? 8 : 10;
    size_t value = 0;
    for (size_t at = is_hex ? 2 : 0; at < text.length && value < GIB; at++)
        value = value * base + (size_t)(text.data[at] & 0xf) + (text.data[at] > '9' ? 9 : 0);
    return text.data[0] == '-' ? SIZE_MAX : value;
}

static void load_glibc_settings(void)
{
    static const struct {
        int parameter;
        const char *variable, *tunable;
    } rows[] = {{M_TRIM_THRESHOLD, "MALLOC_TRIM_THRESHOLD_", "glibc.malloc.trim_threshold"},
                {M_PERTURB, "MALLOC_PERTURB_", "glibc.malloc.perturb"},
                {M_MMAP_MAX, "MALLOC_MMAP_MAX_", "glibc.malloc.mmap_max"},
                {M_MMAP_THRESHOLD, "MALLOC_MMAP_THRESHOLD_", "glibc.malloc.mmap_threshold"}};
    const char *tunables = find_variable("GLIBC_TUNABLES");
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const char *variable = find_variable(rows[row].variable);
        struct slice value = slice_of(variable != NULL ? variable : "");
        for (struct slice rest = slice_of(tunables != NULL ? tunables : ""); rest.length != 0;) {
            struct slice pair = slice_split(&rest, ":");
            value = slice_is(slice_split(&pair, "="), rows[row].tunable) ? pair : value;
        }
        if (value.length != 0)
            settings.keeps_pages = settings_note_mallopt(rows[row].parameter, tunable_value(value));
    }
}

void settings_load(void)
{
    struct options *options = &settings.options;
    *options = OPTION_DEFAULTS;
    /* In a setuid process the variables are the unprivileged caller's. */
    if (getauxval(AT_SECURE) != 0)
        return;

    load_glibc_settings();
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
    const char *decay = find_variable("TARN_DECAY");
    settings.sets_decay = decay != NULL && *decay != '\0';
    if (options->observe && options->guard) {
        warn("TARN_GUARD", "cannot guard buffers that are only observed", "not guarding");
        options->guard = false;
    }
    if (options->plan != NULL)
        load_plan(options->plan);

    bool children_care = warned || options->plan != NULL || options->stats != NULL ||
                         options->record != NULL || options->summary || options_share(options);
    if (own_origin[0] != '\0' && children_care)
        export_origin();
}
