/* tarn serve: metrics, a heap profile and the report over HTTP, from a process of its own. */
#include <errno.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/serve/answers.h"
#include "cli/serve/http.h"
#include "cli/serve/listener.h"

#define DEFAULT_ADDRESS "127.0.0.1:8276"

enum {
    FLAG_LISTEN
};

static int serve(const struct arguments *arguments)
{
    const char *folder = arguments->operands[0];
    /* A sidecar may start before the server that makes the folder. */
    if (folder != NULL && access(folder, F_OK) != 0 && errno == ENOENT)
        log_line("%s does not exist yet, so there is no report until a recording is made there",
                 folder);
    else if (!is_open_folder("the recording", folder))
        return STATUS_FAILED;
    if (!http_load_library())
        return STATUS_FAILED;
    const char *address = arguments->flags[FLAG_LISTEN];
    address = address != NULL ? address : DEFAULT_ADDRESS;
    int listener = listener_open(address);
    if (listener < 0)
        return -listener;

    /* A reading holds each process's lock on its mappings, so it gets the longest rest. */
    struct job accounts = {answer_accounts, NULL, .most_seconds = 60, .rest = 400};
    struct job metrics = {answer_metrics, &accounts, .most_seconds = 7, .rest = 10,
                          .input = &accounts};
    struct job heap = {answer_heap, folder, .most_seconds = 120, .rest = 10};
    struct job report = {answer_report, folder, .most_seconds = 120, .rest = 10};
    return http_serve(listener, address,
                      (const struct endpoint[]){
                          {"/metrics", "text/plain; version=0.0.4; charset=utf-8", &metrics},
                          {"/debug/pprof/heap", "application/octet-stream", &heap},
                          {"/", "text/html; charset=utf-8", &report},
                          {0},
                      });
}

const struct command SERVE_COMMAND = {
    .name = "serve",
    .summary = "serve metrics, a heap profile and the report over HTTP",
    .usage = "[--listen HOST:PORT] [DIR]",
    .description =
        "Watches your processes that run under tarn, or else this container. /metrics is for\n"
        "Prometheus, and /debug/pprof/heap has what recording processes hold now. / is the report\n"
        "of the recording in DIR, or without one the page of tarn inspect. There is no password\n"
        "or TLS, and whoever can connect sees command lines and source paths.\n",
    .example = "  tarn serve --listen 0.0.0.0:8276 rec\n"
               "  go tool pprof -top http://localhost:8276/debug/pprof/heap\n",
    .flags = {[FLAG_LISTEN] = {"listen", "HOST:PORT", "where to listen (" DEFAULT_ADDRESS ")"}},
    .max_operands = 1,
    .main = serve,
};
