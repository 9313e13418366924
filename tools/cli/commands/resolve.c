/* tarn resolve: looks up a recording's names once, and stores them in its folder. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "passes/recordings.h"
#include "passes/symbols/stored.h"
#include "passes/symbols/symbols.h"

enum {
    FLAG_ROOT,
    FLAG_DEBUG_DIR
};

/* What an earlier run stored survives the loss of a binary. */
static bool keep_stored(struct sites *sites, const char *folder)
{
    char *problem;
    enum stored_result result = stored_names_read(sites, folder, &problem);
    if (problem != NULL)
        log_line("%s/" NAMES_FILE ": %s; move it away to resolve afresh", folder, problem);
    free(problem);
    return result == STORED_ABSENT || result == STORED_READ;
}

static void log_result(const struct sites *sites, const char *folder)
{
    size_t named = 0;
    size_t all = 0;
    for (size_t index = 0; index < sites->locations.count; index++) {
        const struct location *location = &sites->locations.items[index];
        all += location->module != NULL;
        named += location->module != NULL && location->frames.count != 0 &&
                 location->frames.items->function != NULL;
    }
    for (size_t index = 0; index < sites->modules.count; index++) {
        const struct module *module = sites->modules.items[index];
        if (module->problem != NULL)
            log_line("%s %s, so its frames have no names", module->path, module->problem);
    }
    log_line("stored the names of %zu of %zu addresses in %s/" NAMES_FILE, named, all, folder);
}

static bool resolve_folder(char *folder, const struct search *search)
{
    struct model model = {0};
    bool done = is_open_folder("the recording", folder) &&
                model_read(&model, (char *[]){folder, NULL}, NULL);
    if (done) {
        symbols_look_up(&model.sites, search);
        done = keep_stored(&model.sites, folder) && stored_names_write(&model.sites, folder);
    }
    if (done)
        log_result(&model.sites, folder);
    model_free(&model);
    return done;
}

static int resolve(const struct arguments *arguments)
{
    struct search search = {arguments->flags[FLAG_ROOT], arguments->flags[FLAG_DEBUG_DIR]};
    if (!is_open_folder("--root", search.root) ||
        !is_open_folder("--debug-dir", search.debug_folder))
        return STATUS_FAILED;
    int status = STATUS_DONE;
    for (char **folder = arguments->operands; *folder != NULL; folder++)
        if (!resolve_folder(*folder, &search))
            status = STATUS_FAILED;
    return status;
}

const struct command RESOLVE_COMMAND = {
    .name = "resolve",
    .summary = "store a recording's names in it, to read it elsewhere",
    .usage = "DIR... [--root DIR] [--debug-dir DIR]",
    .description =
        "Looks up the functions, files and lines of a recording's stacks, and stores them in its\n"
        "folder. Every command then reads it on another machine, or after the binaries are gone.\n"
        "A binary whose build id has changed is reported and not read. Running it again can only\n"
        "add names.\n",
    .example = "  tarn resolve rec\n"
               "  tarn resolve rec --root /proc/4242/root\n",
    .flags =
        {
            [FLAG_ROOT] = {"root", "DIR", "find the binaries under this folder, as in a container"},
            [FLAG_DEBUG_DIR] = {"debug-dir", "DIR", "also find separate debug files here"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = resolve,
};
