/* What the victim programs share, for C and C++. A victim checks itself: it ends with status 0, or
 * names the check that failed. Nothing here allocates unless it says so. */
#ifndef VICTIM_H
#define VICTIM_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KiB ((size_t)1 << 10)
#define MiB ((size_t)1 << 20)
#define GiB ((size_t)1 << 30)
/* Either side of the default threshold. */
#define SMALL ((size_t)200)
#define BIG (256 * KiB)
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NOINLINE __attribute__((noinline))

static inline void check(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, what, errno);
    _exit(1);
}

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)

/* The deadline only tells slow from never. */
#define WAIT_UNTIL(condition)                  \
    for (int polls = 0; !(condition); polls++) \
    check(usleep(1000) != 0 || polls < 20000, "in time: " #condition, __FILE__, __LINE__)

static inline bool is(const char *text, const char *other)
{
    return text && strcmp(text, other) == 0;
}

/* For the few checks that glibc need not pass. */
static inline bool under_tarn(void)
{
    const char *preloads = getenv("LD_PRELOAD");
    return preloads && strstr(preloads, "libtarn-preload");
}

/* Keeps a value from the compiler, which refuses or folds calls that it knows to be wrong. */
static inline size_t opaque(size_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* Contents */

static inline bool aligned(const void *buffer, size_t alignment)
{
    return buffer && opaque((uintptr_t)buffer) % alignment == 0;
}

static inline char *fill(void *buffer, size_t size, int byte)
{
    CHECK(buffer != NULL);
    return (char *)memset(buffer, byte, size);
}

static inline bool holds(const void *buffer, size_t size, int byte)
{
    const unsigned char *bytes = (const unsigned char *)buffer;
    return buffer && (size == 0 ||
                      (bytes[0] == (unsigned char)byte && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static inline void touch(void *buffer, size_t size, size_t stride)
{
    CHECK(buffer != NULL);
    for (size_t at = 0; at < size; at += stride)
        ((volatile char *)buffer)[at] = 1;
}

/* Allocating */

static inline char *filled(size_t size, int byte)
{
    return fill(malloc(size), size, byte);
}

static inline void check_and_free(void *buffer, size_t size, int byte)
{
    CHECK(holds(buffer, size, byte));
    free(buffer);
}

/* One buffer's whole life. */
static inline void use(size_t size)
{
    check_and_free(filled(size, 0x5a), size, 0x5a);
}

/* Frees enough at once for the decay thread to start. */
static inline void leave_idle_memory(void)
{
    char *buffer = (char *)malloc(8 * MiB);
    touch(buffer, 8 * MiB, 4 * MiB);
    free(buffer);
}

/* Allocates and frees under a stack that differs for every `path`, so that no cache knows it. */
static NOINLINE __attribute__((unused)) size_t use_site(unsigned path)
{
    if (path > 1)
        return path % 2 ? opaque(use_site(path / 2)) + 1 : opaque(use_site(path / 2) * 3);
    char *buffer = (char *)malloc(BIG);
    int mark = (int)(gettid() % 255);
    check_and_free(fill(buffer, 256, mark), 256, mark);
    return 0;
}

/* Stops glibc from raising its own threshold, so that it too unmaps every big block it frees. */
static inline void unmap_when_freed(void)
{
    CHECK(mallopt(M_MMAP_THRESHOLD, 64 * KiB) == 1);
}

static inline char *map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : (char *)pages;
}

/* The process, as the kernel sees it */

static inline size_t read_field(const char *path, const char *name, int base)
{
    char text[8192];
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    ssize_t length = read(fd, text, sizeof text - 1);
    CHECK(length > 0 && close(fd) == 0);
    text[length] = '\0';
    const char *field = strstr(text, name);
    CHECK(field != NULL);
    return strtoull(field + strlen(name), NULL, base);
}

/* Anonymous memory only, which leaves out the pages of a recording. */
static inline size_t resident(void)
{
    return read_field("/proc/self/status", "RssAnon:", 10) * KiB;
}

static inline size_t thread_count(void)
{
    return read_field("/proc/self/status", "Threads:", 10);
}

static inline void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    CHECK(getrlimit((__rlimit_resource_t)resource, &limit) == 0);
    limit.rlim_cur = value;
    CHECK(setrlimit((__rlimit_resource_t)resource, &limit) == 0);
}

/* Calls the handler every so many microseconds; 0 stops that. */
static inline void on_timer(void (*handler)(int), long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(signal(SIGALRM, handler) != SIG_ERR && setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* Threads */

static inline bool raised(const bool *flag)
{
    return __atomic_load_n(flag, __ATOMIC_SEQ_CST);
}

static inline void raise_flag(bool *flag)
{
    __atomic_store_n(flag, true, __ATOMIC_SEQ_CST);
}

static inline pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* Threads that allocate from many sites until they are stopped. */
struct crowd {
    pthread_t threads[2];
    bool busy, stop;
};

static inline void *crowd_member(void *argument)
{
    struct crowd *crowd = (struct crowd *)argument;
    for (unsigned round = 0; !raised(&crowd->stop); round++) {
        use_site(round % 512);
        raise_flag(&crowd->busy);
        /* Keeps recordings short, and lets the main thread run on a small machine. */
        if (round % 64 == 63)
            usleep(200);
    }
    return NULL;
}

static inline void start_crowd(struct crowd *crowd)
{
    crowd->busy = crowd->stop = false;
    for (size_t i = 0; i < COUNT(crowd->threads); i++)
        crowd->threads[i] = start_thread(crowd_member, crowd);
    WAIT_UNTIL(raised(&crowd->busy));
}

static inline void stop_crowd(struct crowd *crowd)
{
    raise_flag(&crowd->stop);
    for (size_t i = 0; i < COUNT(crowd->threads); i++)
        join(crowd->threads[i]);
}

/* Children */

/* The exit status, or 128 plus the signal. */
static inline int reap(pid_t child)
{
    int status;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A fork whose child, if it hangs, does not outlive the test. */
static inline pid_t fork_child(void)
{
    pid_t child = fork();
    CHECK(child > 0 || (child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0));
    return child;
}

static inline void in_child(void (*work)(void))
{
    pid_t child = fork_child();
    if (child == 0) {
        work();
        _exit(0);
    }
    CHECK(reap(child) == 0);
}

/* Plug-ins, which lie beside the program */

static inline const char *plugin_path(const char *name)
{
    static char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - NAME_MAX);
    CHECK(length > 0);
    snprintf((char *)memrchr(path, '/', (size_t)length), NAME_MAX, "/%s.so", name);
    return path;
}

static inline void *open_library(const char *path, int flags)
{
    void *library = dlopen(path, RTLD_NOW | flags);
    check(library != NULL, path, __FILE__, __LINE__);
    return library;
}

static inline void *open_plugin(const char *name, int flags)
{
    return open_library(plugin_path(name), flags);
}

/* Opens a copy, which the loader takes for another library. */
static inline void *open_plugin_copy(const char *name, int number)
{
    char path[NAME_MAX], block[4096];
    snprintf(path, sizeof path, "./%s-%d.so", name, number);
    int from = open(plugin_path(name), O_RDONLY), to = creat(path, 0700);
    for (ssize_t length; (length = read(from, block, sizeof block)) > 0;)
        CHECK(write(to, block, (size_t)length) == length);
    CHECK(close(from) == 0 && close(to) == 0);
    return open_library(path, RTLD_LOCAL);
}

static inline void call(void *library, const char *name)
{
    void (*function)(void) = (void (*)(void))dlsym(library, name);
    check(function != NULL, name, __FILE__, __LINE__);
    function();
}

#endif
