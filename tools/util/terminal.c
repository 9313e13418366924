#include "util/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"

#define FIRST_DELAY_MS 300
#define PERIOD_MS 100
#define ERASE_LINE "\r\033[K"

static bool is_showing;

static bool is_terminal(FILE *out)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) == 1 && (kind == NULL || strcmp(kind, "dumb") != 0);
}

void set_colour(FILE *out, enum colour colour)
{
    const char *refusal = getenv("NO_COLOR");
    if ((refusal == NULL || *refusal == '\0') && is_terminal(out))
        fprintf(out, "\033[%dm", (int)colour);
}

void progress_show(const char *work, uint64_t done, uint64_t total)
{
    static uint64_t due;
    uint64_t now = clock_now() / NS_PER_MS;
    if (due == 0)
        due = now + FIRST_DELAY_MS;
    if (now < due || total == 0)
        return;
    due = now + PERIOD_MS;
    is_showing = is_terminal(stderr);
    if (is_showing)
        fprintf(stderr, ERASE_LINE "tarn: %s %.0f%%", work,
                100 * (double)min_size(done, total) / (double)total);
}

void progress_clear(void)
{
    if (is_showing)
        fputs(ERASE_LINE, stderr);
    is_showing = false;
}
