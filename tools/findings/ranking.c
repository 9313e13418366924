#include "findings/ranking.h"

#include <stdlib.h>
#include <string.h>

#include "model/sums.h"
#include "util/words.h"

#define MOST_OWNERS 64

/* A shell that only starts the program stays below this, and may or may not leave a file. */
#define LARGEST_LAUNCHER (8 * MIB)

#define HOST_OPTIONS \
    "--port --*[-_]port --host --hostname --*address --bind --rank --*[-_]rank --node[-_]id"

static const struct process *entry_of(const struct model *model)
{
    const struct process *entry = NULL;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        if (process->resident.bytes > LARGEST_LAUNCHER &&
            (entry == NULL || process->header.monotonic_clock < entry->header.monotonic_clock))
            entry = process;
    }
    return entry != NULL ? entry : model_largest(model);
}

static void append_word(char **line, const char *word)
{
    char *before = *line;
    *line = must_format("%s%s%s", before, *before != '\0' ? " " : "", word);
    free(before);
}

static void take_command(struct standing *standing, const struct process *process)
{
    standing->command = must_copy("", 0);
    standing->service = must_copy("", 0);
    bool is_of_host = false;
    for (size_t index = 0; index < process->command.count; index++) {
        const char *word = process->command.items[index];
        char *option = must_copy(word, strcspn(word, "="));
        bool is_host_option = patterns_match(HOST_OPTIONS, option);
        append_word(&standing->command, title_word(word, index));
        if (!is_of_host)
            append_word(&standing->service, is_host_option ? option : word);
        is_of_host = is_host_option && strcmp(option, word) == 0;
        free(option);
    }
}

static uint64_t age_of(const struct model *model)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        first = min_size(first, process->header.monotonic_clock);
        last = max_size(last, process->header.monotonic_clock + process->last_time);
    }
    return excess(last, first);
}

static void take_account(struct standing *standing, const struct account *account)
{
    standing->scope = account->scope;
    standing->limit = account->limit;
    standing->resident = account_most_resident(account);
    for (size_t index = 0; index < account->points.count; index++) {
        const struct account_point *point = &account->points.items[index];
        standing->age = max_size(standing->age, point->time);
        standing->held = max_size(standing->held, account_unreclaimable(point));
        *ARRAY_PUSH(standing->history) = (struct held_at){point->time, standing->held};
    }
    for (size_t index = 0; index < account->owners.count && standing->owners.count < MOST_OWNERS;
         index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->kind != OWNER_FILES && owner->kind != OWNER_PAGE_CACHE)
            *ARRAY_PUSH(standing->owners) =
                (struct held_by){must_format("%s (%s)", owner->name, OWNER_KIND_WORDS[owner->kind]),
                                 owner->peak.bytes};
    }
}

void ranking_add(struct ranking *ranking, const char *name, const struct model *model,
                 const struct findings *findings)
{
    struct standing standing = {
        .name = must_format("%s", name),
        .process_count = model->processes.count,
        .age = age_of(model),
        .problem_count = findings->problems,
        .is_inconclusive = findings_have(findings, FINDING_INCONCLUSIVE),
    };
    take_command(&standing, entry_of(model));
    take_account(&standing, &model->account);
    for (size_t index = 0; index < findings->all.count; index++) {
        const struct finding *finding = &findings->all.items[index];
        if (finding->is_problem && standing.problems[finding->kind] == NULL)
            standing.problems[finding->kind] = must_format("%s", finding->summary);
        if (finding->kind == FINDING_LIMIT)
            standing.needed_limit = finding->limit;
    }
    *ARRAY_PUSH(ranking->all) = standing;
}

void ranking_free(struct ranking *ranking)
{
    for (size_t index = 0; index < ranking->all.count; index++) {
        struct standing *standing = &ranking->all.items[index];
        for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
            free(standing->problems[kind]);
        for (size_t place = 0; place < standing->owners.count; place++)
            free(standing->owners.items[place].name);
        free(standing->owners.items);
        free(standing->history.items);
        free(standing->name);
        free(standing->command);
        free(standing->service);
        free(standing->outlier);
        free(standing->evidence);
    }
    free(ranking->all.items);
    free(ranking->summary);
}
