/* Bursts of threads fill the heap with small blocks, free them, and are joined. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 8
#define BLOCKS 3000

static void *serve(void *unused)
{
    char *blocks[BLOCKS];
    for (int index = 0; index < BLOCKS; index++)
        blocks[index] = memset(malloc(3000), 1, 3000);
    usleep(50000);
    for (int index = 0; index < BLOCKS; index++)
        free(blocks[index]);
    return unused;
}

int main(void)
{
    for (int burst = 0; burst < 25; burst++) {
        pthread_t threads[THREADS];
        for (int index = 0; index < THREADS; index++)
            pthread_create(&threads[index], NULL, serve, NULL);
        for (int index = 0; index < THREADS; index++)
            pthread_join(threads[index], NULL);
        usleep(50000);
    }
    return 0;
}
