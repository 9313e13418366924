#include "cli/serve/http.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "cli/serve/listener.h"
#include "util/log.h"

#define LIBRARY "libmicrohttpd.so.12"

#define MOST_CLIENTS 64
#define MOST_WAITING 16   /* for one job, so that a slow one cannot take every place */
#define MOST_DISMISSED 32 /* clients that the library has yet to close */
#define REQUEST_BYTES (16 * KIB)
#define REQUEST_TIME (3 * NS_PER_SECOND)
#define SENDING_TIME (60 * NS_PER_SECOND)
#define IDLE_SECONDS 10U
#define INPUT_TIME (2 * NS_PER_SECOND)
#define TICK_MS 100

/* The library brings in ten more for TLS, which tarn run and tarn record should not pay for. */
#define FUNCTIONS(each)                                                                        \
    each(start_daemon) each(stop_daemon) each(get_daemon_info) each(run) each(get_timeout)     \
        each(get_connection_info) each(lookup_connection_value) each(suspend_connection)       \
            each(resume_connection) each(create_response_from_buffer)                          \
                each(create_response_from_fd64) each(add_response_header) each(queue_response) \
                    each(destroy_response)
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define DECLARE(name) __typeof__(MHD_##name) *name;
#define LOOK_UP(name) is_whole = is_whole && (mhd.name = dlsym(library, "MHD_" #name)) != NULL;

static struct {
    FUNCTIONS(DECLARE)
} mhd;

bool http_load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool is_whole = library != NULL;
    FUNCTIONS(LOOK_UP)
    if (!is_whole)
        log_line("%s (tarn serve needs the package libmicrohttpd12)", dlerror());
    return is_whole;
}

enum stage {
    STAGE_GONE,
    STAGE_ASKING,
    STAGE_WAITING,
    STAGE_ANSWERED,
    STAGE_DISMISSED
};

struct client {
    enum stage stage;
    struct MHD_Connection *connection;
    const struct endpoint *endpoint;
    uint64_t since; /* it has been at this stage */
    bool has_job;   /* it has asked the endpoint's own job */
};

struct server {
    const struct endpoint *endpoints;
    const char *loopback; /* its address, or NULL if other machines may connect, by any name */
    struct client clients[MOST_CLIENTS + MOST_DISMISSED];
};

/* ---- Clients ---- */

static void move_on(struct client *client, enum stage stage)
{
    client->stage = stage;
    client->since = clock_now();
}

static int socket_of(const struct client *client)
{
    return mhd.get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

/* The library then finds the connection closed. */
static void dismiss(struct client *client)
{
    shutdown(socket_of(client), SHUT_RDWR);
    if (client->stage == STAGE_WAITING)
        mhd.resume_connection(client->connection);
    client->stage = STAGE_DISMISSED;
}

/* The client that has stalled longest makes room. */
static struct client *admit(struct server *server, struct MHD_Connection *connection)
{
    struct client *vacant = NULL;
    struct client *oldest = NULL;
    size_t count = 0;
    for (struct client *one = server->clients; one != server->clients + COUNT_OF(server->clients);
         one++) {
        vacant = one->stage == STAGE_GONE ? one : vacant;
        count += one->stage != STAGE_GONE && one->stage != STAGE_DISMISSED;
        if ((one->stage == STAGE_ASKING || one->stage == STAGE_ANSWERED) &&
            (oldest == NULL || one->since < oldest->since))
            oldest = one;
    }
    if (count >= MOST_CLIENTS && oldest != NULL)
        dismiss(oldest);
    if (vacant != NULL)
        *vacant = (struct client){STAGE_ASKING, connection, .since = clock_now()};
    return vacant;
}

static void on_connection(void *server, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = admit(server, connection);
    else if (*client != NULL)
        ((struct client *)*client)->stage = STAGE_GONE;
}

/* ---- Answers ---- */

static enum MHD_Result send_response(struct client *client, unsigned status, const char *type,
                                     struct MHD_Response *response)
{
    if (response == NULL)
        return MHD_NO;
    mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    mhd.add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    mhd.add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
    /* Without it, pprof does not show the text of an error. */
    mhd.add_response_header(response, "X-Go-Pprof", "1");
    enum MHD_Result result = mhd.queue_response(client->connection, status, response);
    mhd.destroy_response(response);
    move_on(client, STAGE_ANSWERED);
    return result;
}

static enum MHD_Result refuse(struct client *client, unsigned status, const char *why)
{
    return send_response(
        client, status, "text/plain; charset=utf-8",
        mhd.create_response_from_buffer(strlen(why), (void *)why, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_result(struct client *client)
{
    const struct job *job = client->endpoint->job;
    if (!job->has_result)
        return refuse(client, MHD_HTTP_SERVICE_UNAVAILABLE, job->failure);
    struct stat status;
    int file = fstat(job->result, &status) == 0 ? fcntl(job->result, F_DUPFD_CLOEXEC, 0) : -1;
    if (file < 0)
        return MHD_NO;
    struct MHD_Response *response = mhd.create_response_from_fd64((uint64_t)status.st_size, file);
    if (response == NULL)
        close(file);
    return send_response(client, MHD_HTTP_OK, client->endpoint->content_type, response);
}

/* Asks for the work when its turn has come, and tells whether the client must wait on. */
static bool must_wait(struct client *client)
{
    const struct endpoint *endpoint = client->endpoint;
    if (client->has_job)
        return job_is_running(endpoint->job);
    struct job *input = endpoint->job->input;
    if (input != NULL && job_is_running(input) && clock_now() < input->started + INPUT_TIME)
        return true;
    client->has_job = true;
    return job_refresh(endpoint->job);
}

/* The library does not watch a waiting client, so one that has given up keeps its place until that
 * is needed. Not sooner, since one that has only closed its own half looks the same. */
static bool has_room_to_wait(struct server *server, const struct job *job)
{
    size_t count = 0;
    struct client *gone = NULL;
    for (struct client *one = server->clients; one != server->clients + COUNT_OF(server->clients);
         one++) {
        if (one->stage != STAGE_WAITING || one->endpoint->job != job)
            continue;
        count++;
        if (poll(&(struct pollfd){socket_of(one), POLLRDHUP, 0}, 1, 0) > 0)
            gone = one;
    }
    if (count >= MOST_WAITING && gone != NULL)
        dismiss(gone);
    return count < MOST_WAITING || gone != NULL;
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length =
        mhd.lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length != NULL && strcmp(length, "0") != 0) ||
           mhd.lookup_connection_value(connection, MHD_HEADER_KIND,
                                       MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
}

/* It is called once the headers are in, and again when a client has waited. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body,
                                  size_t *body_size, // NOLINT(readability-non-const-parameter)
                                  void **state)
{
    (void)version, (void)body, (void)body_size, (void)state;
    struct server *server = context;
    struct client *client =
        mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (client == NULL || client->stage == STAGE_DISMISSED)
        return MHD_NO;
    if (client->endpoint != NULL)
        return send_result(client);
    const char *host =
        mhd.lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    if (server->loopback != NULL && host != NULL && !listener_trusts_host(server->loopback, host))
        return refuse(client, MHD_HTTP_FORBIDDEN,
                      "tarn: on loopback, the Host must be localhost, an IP address or the name "
                      "given to --listen\n");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(client, MHD_HTTP_METHOD_NOT_ALLOWED, "tarn: only GET and HEAD are served\n");
    if (has_body(connection))
        return refuse(client, MHD_HTTP_BAD_REQUEST, "tarn: a request takes no body\n");
    const struct endpoint *endpoint = server->endpoints;
    while (endpoint->path != NULL && strcmp(endpoint->path, path) != 0)
        endpoint++;
    if (endpoint->path == NULL)
        return refuse(client, MHD_HTTP_NOT_FOUND,
                      "tarn: the paths are /, /metrics and /debug/pprof/heap\n");
    if (!has_room_to_wait(server, endpoint->job))
        return refuse(client, MHD_HTTP_SERVICE_UNAVAILABLE,
                      "tarn: too many wait for this answer\n");
    client->endpoint = endpoint;
    if (endpoint->job->input != NULL)
        job_refresh(endpoint->job->input);
    if (!must_wait(client))
        return send_result(client);
    move_on(client, STAGE_WAITING);
    mhd.suspend_connection(connection);
    return MHD_YES;
}

/* ---- The loop ---- */

static void wake(struct client *client)
{
    move_on(client, STAGE_ANSWERED);
    mhd.resume_connection(client->connection);
}

/* Returns whether any client or job has a deadline to come. */
static bool keep_time(struct server *server)
{
    bool is_busy = false;
    for (const struct endpoint *one = server->endpoints; one->path != NULL; one++) {
        job_check(one->job);
        if (one->job->input != NULL)
            job_check(one->job->input);
        is_busy |= job_is_running(one->job) ||
                   (one->job->input != NULL && job_is_running(one->job->input));
    }
    for (struct client *one = server->clients; one != server->clients + COUNT_OF(server->clients);
         one++) {
        uint64_t time = clock_now() - one->since;
        if (one->stage == STAGE_WAITING && !must_wait(one))
            wake(one);
        else if ((one->stage == STAGE_ASKING && time > REQUEST_TIME) ||
                 (one->stage == STAGE_ANSWERED && time > SENDING_TIME))
            dismiss(one);
        is_busy |= one->stage != STAGE_GONE;
    }
    return is_busy;
}

static void serve_until_signal(struct server *server, struct MHD_Daemon *daemon, int signals)
{
    struct pollfd events[] = {
        {mhd.get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
        {signals, POLLIN, 0}};
    for (;;) {
        mhd.run(daemon);
        MHD_UNSIGNED_LONG_LONG wanted;
        int pause = keep_time(server) ? TICK_MS : -1;
        if (mhd.get_timeout(daemon, &wanted) == MHD_YES)
            pause = (int)min_size(wanted, TICK_MS);
        poll(events, COUNT_OF(events), pause);
        for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
            if (info.ssi_signo != SIGCHLD)
                return;
    }
}

int http_serve(int listener, const char *address, const struct endpoint *endpoints)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    int signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    struct server server = {endpoints, .loopback = listener_is_loopback(listener) ? address : NULL};
    struct MHD_Daemon *daemon =
        signals < 0
            ? NULL
            : mhd.start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                               &server, MHD_OPTION_LISTEN_SOCKET, listener,
                               MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server,
                               MHD_OPTION_CONNECTION_LIMIT, (unsigned)COUNT_OF(server.clients),
                               MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES,
                               MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (daemon == NULL) {
        log_line("cannot start the server: %s", strerror(errno));
        return STATUS_FAILED;
    }
    serve_until_signal(&server, daemon, signals);
    for (size_t index = 0; index < COUNT_OF(server.clients); index++)
        if (server.clients[index].stage == STAGE_WAITING)
            wake(&server.clients[index]);
    mhd.stop_daemon(daemon);
    close(signals);
    return STATUS_DONE;
}
