## The unit tests are one program, built plain and under each sanitizer. tests/run runs everything.
UNIT_FILES = tests/unit/main.c tests/unit/unit.h tests/unit/status.c
UNIT_CFLAGS = $(AM_CFLAGS) -I$(srcdir)/tests/unit -fno-omit-frame-pointer

check_PROGRAMS += tests/bin/unit tests/bin/unit-asan tests/bin/unit-tsan
tests_bin_unit_SOURCES = $(UNIT_FILES) $(API_FILES)
tests_bin_unit_CFLAGS = $(UNIT_CFLAGS)
tests_bin_unit_LDADD = libcore.la -lcmocka
tests_bin_unit_asan_SOURCES = $(UNIT_FILES) $(API_FILES) $(CORE_FILES)
tests_bin_unit_asan_CFLAGS = $(UNIT_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all
tests_bin_unit_asan_LDADD = -lcmocka
tests_bin_unit_tsan_SOURCES = $(UNIT_FILES) $(API_FILES) $(CORE_FILES)
tests_bin_unit_tsan_CFLAGS = $(UNIT_CFLAGS) -fsanitize=thread
tests_bin_unit_tsan_LDADD = -lcmocka

test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_DATA) fuzzers

check-local: fuzzers
	@TARN_BUILD='$(abs_builddir)' $(srcdir)/tests/run

check-full: test-programs
	$(srcdir)/scripts/install-runtimes $(sort $(basename $(notdir $(wildcard $(srcdir)/scripts/runtimes/*))))
	@TARN_BUILD='$(abs_builddir)' $(srcdir)/tests/run --full

## For scripts/lint, which runs clang-tidy from the top of the source tree.
LINT_FLAGS += -Isrc -Ipreload -Itools -Itests/unit -Itests/victims -I$(abs_builddir) \
	$(filter -D%,$(tarn_CPPFLAGS))
print-lint-flags:
	@echo $(DEFS) -D_GNU_SOURCE $(CPPFLAGS) $(LINT_FLAGS)

fuzzers:
.PHONY: test-programs check-full print-lint-flags fuzzers
EXTRA_DIST += tests
