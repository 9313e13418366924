/* A thread for each connection is neither joined nor detached, so its stack stays.
 * report: https://github.com/baresip/baresip/issues/2549
 * known miss: wrong line, or inconclusive if a busy machine makes the rise uneven
 * cure: join or detach
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void *serve(void *unused)
{
    char request[12000];
    memset(request, 1, sizeof request);
    return unused;
}

int main(void)
{
    for (int connection = 0; connection < 4000; connection++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL); /* cause */
        usleep(1000);
    }
    return 0;
}
