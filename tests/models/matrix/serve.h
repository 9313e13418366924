/* The request loop of the C programs, whose arguments and output cases.py describes. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarn-mark.h>
#include <time.h>

#define WARM_UP 2

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                \
        }                                                                           \
    } while (0)

/* Valid until the next request. */
struct output {
    const float *values;
    size_t count;
};

static bool has_option(char **argv, const char *option)
{
    while (*argv != NULL && strcmp(*argv, option) != 0)
        argv++;
    return *argv != NULL;
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void serve(char **argv, const char *version, struct output (*request)(void))
{
    int requests = atoi(argv[2]);
    uint64_t digest = 0;
    double spent = 0;
    for (int number = 0; number < requests; number++) {
        if (has_option(argv, "marked"))
            tarn_mark("request");
        double start = milliseconds();
        struct output output = request();
        spent += number < WARM_UP ? 0 : milliseconds() - start;
        CHECK(output.values[0] != output.values[1]);
        for (size_t index = 0; index < output.count; index++) {
            uint32_t bits;
            CHECK(isfinite(output.values[index]));
            memcpy(&bits, &output.values[index], sizeof bits);
            digest = digest * 1000003 + bits;
        }
    }
    printf("{\"version\": \"%s\", \"digest\": \"%llx\"", version, (unsigned long long)digest);
    if (has_option(argv, "timed"))
        printf(", \"mean_ms\": %f", spent / (requests - WARM_UP));
    puts("}");
}
