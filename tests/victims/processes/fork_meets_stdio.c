/* fork waits for the list of streams, fflush(NULL) holds that and waits for a stream, and getline
 * holds the stream while it reallocates a big buffer. */
#include "victim.h"

static int ends[2];

static void *read_line(void *stream)
{
    size_t size = BIG;
    char *line = malloc(size);
    CHECK(getline(&line, &size, stream) == 2 * BIG);
    free(line);
    return NULL;
}

static void *flush_all(void *unused)
{
    usleep(50000);
    fflush(NULL);
    return unused;
}

static void *write_line(void *unused)
{
    static char line[2 * BIG];
    memset(line, 'x', sizeof line);
    line[sizeof line - 1] = '\n';
    usleep(300000);
    CHECK(write(ends[1], line, sizeof line) == sizeof line);
    return unused;
}

static void use_one(void)
{
    use(BIG);
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    pthread_t threads[] = {start_thread(read_line, fdopen(ends[0], "r")),
                           start_thread(flush_all, NULL), start_thread(write_line, NULL)};
    usleep(150000);
    in_child(use_one);
    for (size_t index = 0; index < COUNT(threads); index++)
        join(threads[index]);
    return 0;
}
