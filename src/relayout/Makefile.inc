## Relayout, its tests and its benchmark.
RELAYOUT_FILES = \
	src/relayout/axes.c src/relayout/axes.h \
	src/relayout/blocks.c src/relayout/blocks.h \
	src/relayout/cursor.h \
	src/relayout/groups.c src/relayout/groups.h \
	src/relayout/kernels/avx2.c \
	src/relayout/kernels/cells.c src/relayout/kernels/cells.h \
	src/relayout/kernels/neon.c \
	src/relayout/kernels/portable.c \
	src/relayout/kernels/runs.h \
	src/relayout/kernels/set.c src/relayout/kernels/set.h \
	src/relayout/kernels/sse2.c \
	src/relayout/kernels/tiles.h \
	src/relayout/nest.c src/relayout/nest.h \
	src/relayout/walk.c src/relayout/walk.h
API_FILES += $(RELAYOUT_FILES) src/relayout/relayout.c src/relayout/team.c src/relayout/team.h

PLAIN_WALK_FILES = tests/relayout/plain.c tests/relayout/plain.h
UNIT_FILES += tests/unit/relayout/methods.c tests/unit/relayout/refusals.c \
	tests/unit/relayout/threads.c tests/unit/relayout/prepare.h $(PLAIN_WALK_FILES)

## These use one thread, and would take a minute under TSan.
tests_bin_unit_SOURCES += tests/unit/relayout/cases.c
tests_bin_unit_asan_SOURCES += tests/unit/relayout/cases.c

## tests/full/neon.bats builds the same program for aarch64.
check_PROGRAMS += tests/bin/relayout-property
tests_bin_relayout_property_SOURCES = tests/relayout/property.c $(PLAIN_WALK_FILES) \
	$(RELAYOUT_FILES) src/base/meta.c
tests_bin_relayout_property_CFLAGS = $(AM_CFLAGS) -fsanitize=undefined -fno-sanitize-recover=all
tests_bin_relayout_property_LDADD = libcore.la

## bench/relayout builds this when it runs, as it needs oneDNN. The -rpath makes it shared.
EXTRA_LTLIBRARIES = bench/librelayout.la
bench_librelayout_la_SOURCES = bench/relayout.cc $(PLAIN_WALK_FILES)
bench_librelayout_la_CFLAGS = $(AM_CFLAGS)
bench_librelayout_la_LIBADD = libtarn.la -ldnnl
bench_librelayout_la_LDFLAGS = -module -avoid-version -rpath $(libdir)
CLEANFILES += bench/librelayout.la
