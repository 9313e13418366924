## The benchmarks that are written in C.
noinst_PROGRAMS += bench/calls
bench_calls_SOURCES = bench/calls.c

check_PROGRAMS += tests/bin/bench-library
tests_bin_bench_library_SOURCES = bench/library.c
tests_bin_bench_library_LDADD = libtarn.la -ljemalloc
tests_bin_bench_library_LDFLAGS = -no-install

## bench/relayout builds this when it runs, as it needs oneDNN. The -rpath makes it shared.
EXTRA_LTLIBRARIES = bench/librelayout.la
bench_librelayout_la_SOURCES = bench/relayout.cc $(PLAIN_WALK_FILES)
bench_librelayout_la_CFLAGS = $(AM_CFLAGS)
bench_librelayout_la_LIBADD = libtarn.la -ldnnl
bench_librelayout_la_LDFLAGS = -module -avoid-version -rpath $(libdir)
CLEANFILES += bench/librelayout.la
