## The benchmarks that are written in C.
noinst_PROGRAMS += bench/calls
bench_calls_SOURCES = bench/calls.c

UNIT_FILES += tests/unit/engine/homes.c
