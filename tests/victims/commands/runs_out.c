/* Programs that outgrow a container of 128 MiB. */
#include "victim.h"

static void *volatile sink;

NOINLINE static void load_weights(void)
{
    sink = fill(malloc(40 * MiB), 40 * MiB, 1);
}

NOINLINE static void handle(size_t size)
{
    char *input = malloc(size);
    for (size_t at = 0; at < size; at += MiB) {
        fill(input + at, MiB, 1);
        usleep(200);
    }
    free(input);
}

NOINLINE static void remember(void)
{
    for (int count = 0; count < 1000; count++)
        sink = memset(malloc(1000), 1, 1000);
}

NOINLINE static void ask_for_too_much(void)
{
    set_limit(RLIMIT_AS, 2 * GiB);
    CHECK(malloc(opaque(3 * GiB)) == NULL && errno == ENOMEM);
}

static void serve_one_too_large(void)
{
    for (int request = 0; request < 20; request++)
        handle(4 * MiB);
    handle(300 * MiB);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    load_weights();
    if (is(scene, "request")) {
        serve_one_too_large();
    } else if (is(scene, "worker")) {
        pid_t worker = fork_child();
        if (worker == 0)
            serve_one_too_large();
        printf("%d\n", worker);
        CHECK(reap(worker) == 128 + SIGKILL);
    } else if (is(scene, "refused") || is(scene, "probe")) {
        ask_for_too_much();
        for (int request = 0; is(scene, "probe") && request < 20; request++)
            handle(4 * MiB);
    } else if (is(scene, "leak")) {
        for (;;) {
            handle(4 * MiB);
            remember();
        }
    } else {
        CHECK(is(scene, "signal"));
        handle(4 * MiB);
        raise(SIGKILL);
    }
    return 0;
}
