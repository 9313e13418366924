/* The lines of tarn check. */
#include "output/writers.h"
#include "util/cells.h"
#include "util/terminal.h"

/* Sizes are rounded, unless that would make two different ones read the same. */
static struct cell amount_cell(enum budget budget, uint64_t amount, uint64_t other)
{
    struct cell cell = count_cell(amount);
    if (budget == BUDGET_SPILLS || budget == BUDGET_PROBLEMS)
        return cell;
    if (amount != other && distance(amount, other) <= amount / 100)
        snprintf(cell.text, sizeof cell.text, "%lu B", amount);
    else
        snprintf(cell.text, sizeof cell.text, "%s", size_text(amount).text);
    return cell;
}

void print_budget(enum budget budget, struct measure measure, uint64_t most)
{
    static const char *const SUBJECTS[] = {"peak of big buffers", "spills", "leak", "memory in all",
                                           "things to fix"};
    if (measure.is_unknown) {
        print_fitted(stdout, SIZE_MAX, "none  %s: cannot tell. %s", SUBJECTS[budget], measure.site);
        return;
    }
    bool kept = measure.value <= most;
    set_colour(stdout, kept ? COLOUR_GREEN : COLOUR_RED);
    fputs(kept ? "ok    " : "OVER  ", stdout);
    set_colour(stdout, COLOUR_PLAIN);
    printf("%s%s: %s, with a budget of %s\n", SUBJECTS[budget],
           measure.basis != NULL ? measure.basis : "",
           amount_cell(budget, measure.value, most).text,
           amount_cell(budget, most, measure.value).text);
    if (!kept && budget == BUDGET_PROBLEMS)
        print_fitted(stdout, SIZE_MAX, "      %s", measure.site);
    else if (!kept)
        print_fitted(stdout, SIZE_MAX, "      %s from %s",
                     amount_cell(budget, measure.site_value, 0).text, measure.site);
}

void print_budget_container(const char *worst, size_t over, size_t count)
{
    if (over > 1)
        print_fitted(stdout, SIZE_MAX,
                     "      in %s, the worst of %zu of %zu containers that are over", worst, over,
                     count);
    else
        print_fitted(stdout, SIZE_MAX, "      in %s, the worst of %zu containers", worst, count);
}
