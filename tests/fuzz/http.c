/* Sends any bytes to tarn serve's HTTP server, which runs in a thread. The answer is HTTP or
 * nothing. A Unix socket stands in for loopback, whose ports would run out. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/serve/http.h"
#include "fuzz.h"

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_size = sizeof address;
static int listener = -1;

bool __wrap_listener_is_loopback(int unused);
bool __wrap_listener_is_loopback(int unused)
{
    (void)unused;
    return true;
}

/* The results never go stale, so no child is started. */
static void *serve(void *unused)
{
    struct job done = {.stale_at = UINT64_MAX, .has_result = true, .result = memfd_create("", 0)};
    struct job failed = {.stale_at = UINT64_MAX, .input = &done, .failure = "tarn: no\n"};
    REQUIRE(write(done.result, "yes\n", 4) == 4);
    http_serve(listener, "name:80",
               (const struct endpoint[]){
                   {"/metrics", "text/plain", &done}, {"/", "text/html", &failed}, {0}});
    return unused;
}

static void start(void)
{
    pthread_t thread;
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    /* Given no name, the kernel chooses one. */
    REQUIRE(bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &address_size) == 0);
    REQUIRE(listen(listener, 1) == 0 && http_load_library());
    REQUIRE(pthread_create(&thread, NULL, serve, NULL) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (listener < 0)
        start();
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(TEMP_FAILURE_RETRY(connect(client, (struct sockaddr *)&address, address_size)) == 0);
    send(client, data, size, MSG_NOSIGNAL);
    send(client, "\r\n\r\n", 4, MSG_NOSIGNAL);
    shutdown(client, SHUT_WR);
    /* Some requests would wait out their time. If the server hangs, a later connect does. */
    struct timeval patience = {0, 10000};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char answer[4096];
    ssize_t length = recv(client, answer, sizeof answer, MSG_WAITALL);
    REQUIRE(length <= 0 || strncmp(answer, "HTTP/1.", strlen("HTTP/1.")) == 0);
    close(client);
    return 0;
}
