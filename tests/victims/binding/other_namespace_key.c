/* A second libc numbers its thread keys from 0, and shares their values with the first. This
 * program has no key of its own, so it may use one of those. */
#include "victim.h"

static pthread_key_t key;
static void *(*get)(pthread_key_t key);
static int (*set)(pthread_key_t key, const void *value);

static void *work(void *unused)
{
    for (int round = 0; round < 200; round++)
        free(filled(SMALL, 1));
    CHECK(get(key) == NULL);
    CHECK(set(key, "not a cache") == 0);
    return unused;
}

int main(void)
{
    void *libc = dlmopen(LM_ID_NEWLM, "libpthread.so.0", RTLD_NOW);
    CHECK(libc != NULL);
    int (*create)(pthread_key_t * key, void (*destroy)(void *)) = dlsym(libc, "pthread_key_create");
    get = dlsym(libc, "pthread_getspecific");
    set = dlsym(libc, "pthread_setspecific");
    CHECK(create(&key, NULL) == 0);
    join(start_thread(work, NULL));
}
