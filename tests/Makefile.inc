## The unit tests are one program, built plain and under each sanitizer. tests/run runs everything.
PLAIN_WALK_FILES = tests/relayout/plain.c tests/relayout/plain.h
UNIT_FILES = $(PLAIN_WALK_FILES) $(HEAP_FILES) \
	tests/unit/api/arguments.c \
	tests/unit/api/pool.c \
	tests/unit/api/reusing.c \
	tests/unit/api/scoped.c \
	tests/unit/api/status.c \
	tests/unit/api/threads.c \
	tests/unit/api/type.c \
	tests/unit/base/parse.c \
	tests/unit/base/text.c \
	tests/unit/engine/extents.c \
	tests/unit/engine/numa.c \
	tests/unit/engine/pool.c \
	tests/unit/format/codec.c \
	tests/unit/format/plan.c \
	tests/unit/format/recording.c \
	tests/unit/main.c \
	tests/unit/planner/api.c \
	tests/unit/planner/search.c \
	tests/unit/preload/decay_clock.c \
	tests/unit/preload/heap.c \
	tests/unit/preload/pages.c \
	tests/unit/preload/private_cache.c \
	tests/unit/preload/small_cache.c \
	tests/unit/proc/cgroup.c \
	tests/unit/relayout/methods.c \
	tests/unit/relayout/prepare.h \
	tests/unit/relayout/refusals.c \
	tests/unit/relayout/threads.c \
	tests/unit/router/model.c \
	tests/unit/router/moves.c \
	tests/unit/router/options.c \
	tests/unit/router/release.c \
	tests/unit/router/routes.c \
	tests/unit/router/snapshot.c \
	tests/unit/router/steps.c \
	tests/unit/support/fake.c tests/unit/support/fake.h \
	tests/unit/support/fake_pages.c tests/unit/support/fake_pages.h \
	tests/unit/support/handles.h \
	tests/unit/support/pretend_tree.c tests/unit/support/pretend_tree.h \
	tests/unit/support/rig.c tests/unit/support/rig.h \
	tests/unit/support/test_heap.c tests/unit/support/test_heap.h \
	tests/unit/tensor/allocators.c \
	tests/unit/tensor/dlpack.c \
	tests/unit/tensor/faults.c \
	tests/unit/tensor/files.c \
	tests/unit/tensor/groups.c \
	tests/unit/tensor/sources.c \
	tests/unit/tensor/storage.c \
	tests/unit/tensor/tensors.h \
	tests/unit/tensor/values.c \
	tests/unit/tensor/views.c \
	tests/unit/unit.h
UNIT_CFLAGS = $(AM_CFLAGS) -DTARN_DEBUG -I$(srcdir)/preload -I$(srcdir)/tests/unit -fno-omit-frame-pointer

check_PROGRAMS += tests/bin/unit tests/bin/unit-asan tests/bin/unit-tsan
tests_bin_unit_SOURCES = $(UNIT_FILES) $(API_FILES)
tests_bin_unit_CFLAGS = $(UNIT_CFLAGS)
tests_bin_unit_LDADD = libcore.la -lcmocka
tests_bin_unit_asan_SOURCES = $(UNIT_FILES) $(API_FILES) $(CORE_FILES)
tests_bin_unit_asan_CFLAGS = $(UNIT_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all
tests_bin_unit_asan_LDADD = -lcmocka
tests_bin_unit_tsan_SOURCES = $(UNIT_FILES) $(API_FILES) $(CORE_FILES)
## gcc warns of the fence that orders the counters for `tarn top`, which is another process.
tests_bin_unit_tsan_CFLAGS = $(UNIT_CFLAGS) -fsanitize=thread -Wno-unknown-warning-option -Wno-tsan
tests_bin_unit_tsan_LDADD = -lcmocka

## These use one thread, and would take a minute under TSan.
tests_bin_unit_SOURCES += tests/unit/relayout/cases.c
tests_bin_unit_asan_SOURCES += tests/unit/relayout/cases.c

## tests/full/neon.bats builds the same program for aarch64.
check_PROGRAMS += tests/bin/relayout-property
tests_bin_relayout_property_SOURCES = tests/relayout/property.c $(PLAIN_WALK_FILES) \
	$(RELAYOUT_FILES) src/base/meta.c
tests_bin_relayout_property_CFLAGS = $(AM_CFLAGS) -fsanitize=undefined -fno-sanitize-recover=all
tests_bin_relayout_property_LDADD = libcore.la

## tests/unit/tensor/faults.c makes the heap fail on demand.
tests_bin_unit_LDFLAGS = -Wl,--wrap=posix_memalign
tests_bin_unit_asan_LDFLAGS = $(tests_bin_unit_LDFLAGS)
tests_bin_unit_tsan_LDFLAGS = $(tests_bin_unit_LDFLAGS)

## Two more builds of the interposer: with a made-up adapter, and as --enable-debug makes it.
PRELOAD_VARIANT = $(AM_V_CCLD)$(libtarn_preload_so_LINK) $(libtarn_preload_so_CPPFLAGS)
check_DATA += tests/bin/libtarn-made-up.so tests/bin/libtarn-debug.so
CLEANFILES += tests/bin/libtarn-made-up.so tests/bin/libtarn-debug.so
tests/bin/libtarn-made-up.so: tests/domains/adapter.c libtarn-preload.so | tests/bin
	$(PRELOAD_VARIANT) $< $(libtarn_preload_so_OBJECTS) $(libtarn_preload_so_LDADD)
tests/bin/libtarn-debug.so: preload/heap/heap.c libtarn-preload.so | tests/bin
	$(PRELOAD_VARIANT) -DTARN_DEBUG $< $(filter-out %-heap.o,$(libtarn_preload_so_OBJECTS)) \
		$(libtarn_preload_so_LDADD)

test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_DATA) fuzzers

## SUITES='unit commands/run' narrows check, check-full and distcheck. tests/run has the names.
check-local: fuzzers
	@TARN_BUILD='$(abs_builddir)' $(srcdir)/tests/run $(SUITES)

check-full: test-programs
	$(srcdir)/scripts/install-runtimes $(sort $(basename $(notdir $(wildcard $(srcdir)/scripts/runtimes/*))))
	@TARN_BUILD='$(abs_builddir)' TARN_PROGRAMS=96 $(srcdir)/tests/run --full $(SUITES)

## For scripts/lint, which runs clang-tidy from the top of the source tree.
LINT_FLAGS += -Isrc -Ipreload -Itools -Itests/unit -Itests/victims -I$(abs_builddir) \
	$(filter -D%,$(tarn_CPPFLAGS))
print-lint-flags:
	@echo $(DEFS) -D_GNU_SOURCE $(CPPFLAGS) $(LINT_FLAGS)

## tests/fuzz/NAME.c becomes tests/bin/fuzz-NAME, with its first inputs in tests/fuzz/seeds/NAME/.
## They need clang; without it, their tests skip.
FUZZ_CC = clang
FUZZ_SECONDS = 60
FUZZ_NAMES = $(basename $(notdir $(wildcard $(srcdir)/tests/fuzz/*.c)))
FUZZERS = $(addprefix tests/bin/fuzz-,$(FUZZ_NAMES))
FUZZ_COMPILE = $(FUZZ_CC) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	$(FUZZ_EXEMPT) $(tarn_CPPFLAGS) -I. -MMD -MP -MF $@.d
FUZZ_OBJECTS = $(patsubst %.c,tests/bin/fuzzed/%.o,$(filter %.c,$(FUZZED_CODE) $(CORE_FILES)))
CLEANFILES += $(FUZZERS) $(FUZZERS:=.d) $(FUZZ_OBJECTS) $(FUZZ_OBJECTS:=.d) tests/bin/libfuzzed.a
-include $(wildcard $(FUZZERS:=.d) $(FUZZ_OBJECTS:=.d))

$(FUZZ_OBJECTS): tests/bin/fuzzed/%.o: %.c config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_COMPILE) -c $< -o $@
tests/bin/libfuzzed.a: $(FUZZ_OBJECTS)
	$(AM_V_AR)rm -f $@ && $(AR) rcs $@ $^
$(FUZZERS): tests/bin/fuzz-%: tests/fuzz/%.c tests/bin/libfuzzed.a
	$(AM_V_CCLD)$(FUZZ_COMPILE) $< tests/bin/libfuzzed.a $(FUZZ_WRAPS:%=-Wl,--wrap=%) -ljansson -lz -o $@
## These add 0 to the NULL of an empty array, which is harmless, but clang checks with overflows.
tests/bin/fuzzed/tools/live/%.o tests/bin/fuzzed/tools/passes/account/%.o: \
	FUZZ_EXEMPT = -fno-sanitize=pointer-overflow
tests/bin/fuzz-proc: FUZZ_WRAPS = fopen open open_regular proc_find_line proc_read_file
tests/bin/fuzz-http: FUZZ_WRAPS = listener_is_loopback

fuzzers: $(if $(shell command -v $(FUZZ_CC)),$(FUZZERS))

## `make -j2 fuzz FUZZ_SECONDS=600`, or fuzz-NAME for one. Inputs and finds stay in tests/corpus/.
fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))
$(addprefix fuzz-,$(FUZZ_NAMES)): fuzz-%: tests/bin/fuzz-%
	$(srcdir)/tests/fuzz/run $< tests/corpus/$* $(FUZZ_SECONDS)

distclean-local:
	rm -rf tests/corpus

.PHONY: test-programs check-full print-lint-flags fuzzers fuzz
EXTRA_DIST += tests
