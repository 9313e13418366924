# One Makefile for the whole tree. Each top-level folder lists its own files in a Makefile.inc.
ACLOCAL_AMFLAGS = -I m4
AM_MAKEFLAGS = --no-print-directory

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARNINGS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
LINT_FLAGS =
EXTRA_DIST = LICENSE NEWS README.md docs scripts bench examples .ci .github .gitignore .clang-format \
	.clang-tidy .shellcheckrc ruff.toml mypy.ini

include src/Makefile.inc
include preload/Makefile.inc
include tools/Makefile.inc
include examples/Makefile.inc
include tests/victims/Makefile.inc
include tests/Makefile.inc
include man/Makefile.inc
include bench/Makefile.inc
include packaging/Makefile.inc

# For clangd and other tools, which find it in build/. The flags are those that clang-tidy gets.
compile_commands.json: Makefile $(BUILT_SOURCES) config.h
	$(AM_V_GEN)cd $(abs_top_srcdir) && find src preload tools tests bench examples -name '*.c' | sort | \
		jq --raw-input --null-input --arg top '$(abs_top_srcdir)' \
			--arg flags "$$($(MAKE) -s -C $(abs_builddir) print-lint-flags)" \
			'[inputs | {directory: $$top, file: ., arguments: ["cc", "-std=gnu11", ($$flags | splits(" +")), "-c", .]}]' \
			>$(abs_builddir)/$@
CLEANFILES += compile_commands.json

# The tests that say most in a minute.
QUICK_SUITES = unit modes/variables hazards/threads \
	$(addprefix commands/,main run record diff export cycles)
check-quick: test-programs
	@TARN_BUILD='$(abs_builddir)' $(srcdir)/tests/run $(QUICK_SUITES)
.PHONY: check-quick

# Whole folders are distributed, so sweep out what builds and runs left in them.
dist-hook:
	chmod -R u+w $(distdir)
	rm -rf $(distdir)/tests/bin $(distdir)/tests/corpus
	find $(distdir) \( -name '*.o' -o -name '*.lo' -o -name .deps -o -name .libs -o -name .dirstamp \
		-o -name __pycache__ \) -prune -exec rm -rf {} +
