# The reader and the analysis, which need only libcore and libc. The fuzzer builds them too.
ANALYSIS_FILES = \
	tools/analysis/analysis.c tools/analysis/analysis.h \
	tools/analysis/behaviour.c tools/analysis/behaviour.h \
	tools/analysis/cycles/cycles.c tools/analysis/cycles/cycles.h \
	tools/analysis/cycles/floors.c tools/analysis/cycles/floors.h \
	tools/analysis/cycles/repetition.c tools/analysis/cycles/repetition.h \
	tools/analysis/cycles/step.h \
	tools/analysis/domains.c tools/analysis/domains.h \
	tools/analysis/objects.c tools/analysis/objects.h \
	tools/analysis/observer.h \
	tools/analysis/sites.c tools/analysis/sites.h \
	tools/analysis/sums.c tools/analysis/sums.h \
	tools/analysis/types.c tools/analysis/types.h \
	tools/analysis/usage.c tools/analysis/usage.h \
	tools/reader/reader.c tools/reader/reader.h \
	tools/reader/stream.c tools/reader/stream.h \
	tools/replay/replay.c tools/replay/replay.h \
	tools/timeline/lives.c tools/timeline/lives.h \
	tools/timeline/map.c tools/timeline/map.h \
	tools/timeline/moments.c tools/timeline/moments.h \
	tools/timeline/series.c tools/timeline/series.h \
	tools/timeline/timeline.c tools/timeline/timeline.h \
	tools/util/intern.c tools/util/intern.h \
	tools/util/memory.c tools/util/memory.h

# tarn pack's CSV, which has a fuzzer too.
SHEET_FILES = tools/pack/rows.c tools/pack/rows.h tools/pack/sheet.c tools/pack/sheet.h
CSV_FUZZ_FILES = $(SHEET_FILES) tools/util/intern.c tools/util/memory.c

bin_PROGRAMS += tarn
tarn_SOURCES = $(ANALYSIS_FILES) $(PLANNER_FILES) $(SHEET_FILES) \
	src/base/meta.c \
	tools/analysis/arenas.c tools/analysis/arenas.h \
	tools/analysis/container.c tools/analysis/container.h \
	tools/analysis/rows.c tools/analysis/rows.h \
	tools/cli/command.c tools/cli/command.h \
	tools/cli/draft.c tools/cli/draft.h \
	tools/cli/output.c tools/cli/output.h \
	tools/cli/plan_file.c tools/cli/plan_file.h \
	tools/commands/check.c \
	tools/commands/commands.h \
	tools/commands/control.c \
	tools/commands/diff.c \
	tools/commands/doctor.c \
	tools/commands/export.c \
	tools/commands/pack.c \
	tools/commands/record.c \
	tools/commands/replay.c \
	tools/commands/report.c \
	tools/commands/resolve.c \
	tools/commands/run.c \
	tools/commands/top.c \
	tools/commands/tune.c \
	tools/doctor/doctor.h \
	tools/doctor/kernel.c \
	tools/doctor/loader.c \
	tools/export/again.c tools/export/again.h \
	tools/export/csv.c \
	tools/export/export.h \
	tools/export/folded.c \
	tools/export/perfetto.c \
	tools/export/pprof.c \
	tools/export/protobuf.c tools/export/protobuf.h \
	tools/findings/findings.c tools/findings/findings.h \
	tools/findings/kept.c \
	tools/findings/large.c \
	tools/findings/rules.h \
	tools/findings/slow.c \
	tools/findings/trend.c tools/findings/trend.h \
	tools/html/catalog.c tools/html/catalog.h \
	tools/html/data.c tools/html/data.h \
	tools/html/html.c tools/html/html.h \
	tools/html/page.h \
	tools/launch/launch.c tools/launch/launch.h \
	tools/launch/preload.c tools/launch/preload.h \
	tools/launch/reach.c tools/launch/reach.h \
	tools/launch/supervise.c tools/launch/supervise.h \
	tools/main.c \
	tools/pack/packing.c tools/pack/packing.h \
	tools/reader/folder.c tools/reader/folder.h \
	tools/replay/curve.c tools/replay/curve.h \
	tools/replay/types.h \
	tools/report/changes.c tools/report/changes.h \
	tools/report/domains.c tools/report/domains.h \
	tools/report/json.c tools/report/json.h \
	tools/report/json_cycles.c tools/report/json_cycles.h \
	tools/report/json_values.c tools/report/json_values.h \
	tools/report/load.c tools/report/load.h \
	tools/report/objects.c tools/report/objects.h \
	tools/report/summary.c tools/report/summary.h \
	tools/report/tables.c tools/report/tables.h \
	tools/symbols/lookup.c tools/symbols/lookup.h \
	tools/symbols/names.c tools/symbols/names.h \
	tools/symbols/naming.c tools/symbols/naming.h \
	tools/symbols/search.c tools/symbols/search.h \
	tools/symbols/stored.c tools/symbols/stored.h \
	tools/symbols/symbols.c tools/symbols/symbols.h \
	tools/symbols/wrappers.c tools/symbols/wrappers.h \
	tools/top/census.c tools/top/census.h \
	tools/top/views.c tools/top/views.h \
	tools/tune/explain.c tools/tune/explain.h \
	tools/tune/habits.c tools/tune/habits.h \
	tools/tune/own.c tools/tune/own.h \
	tools/tune/period.c tools/tune/period.h \
	tools/tune/steps.c tools/tune/steps.h \
	tools/tune/trace.c tools/tune/trace.h \
	tools/tune/tuner.c tools/tune/tuner.h \
	tools/util/cells.c tools/util/cells.h \
	tools/util/escape.c tools/util/escape.h \
	tools/util/files.c tools/util/files.h \
	tools/util/message.c tools/util/message.h \
	tools/util/patterns.c tools/util/patterns.h \
	tools/util/terminal.c tools/util/terminal.h \
	tools/util/values.c tools/util/values.h \
	tools/util/words.c tools/util/words.h

# The HTML report's page. A script comes after those whose constants it uses as it loads.
PAGE_FILES = $(addprefix tools/html/page/,page.html theme.css layout.css charts.css tables.css \
	format.js dom.js model.js state.js history.js plot.js navigation.js table.js cycles.js \
	timeline.js map.js calls.js flame.js summary.js tables.js findings.js main.js \
	curve.js objects.js domains.js)
nodist_tarn_SOURCES = tools/html/embedded.c
CLEANFILES += tools/html/embedded.c
EXTRA_DIST += tools/html/page tools/html/embed tools/html/.eslintrc.json
tools/html/embedded.c: tools/html/embed $(PAGE_FILES)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$^ >$@.new && mv $@.new $@

# Relative, so that an installed tree can be moved.
LIBDIR_FROM_BINDIR = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')
tarn_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools -DLIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"'
tarn_LDADD = libcore.la $(TOOL_LIBS) -lm -ldl
