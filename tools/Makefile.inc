EXTRA_DIST += $(wildcard $(srcdir)/tools/*/*.h $(srcdir)/tools/*/*/*.h)

# What the fuzzers reach, and so is also built with clang's sanitizers.
FUZZED_CODE = $(PLANNER_FILES) src/base/meta.c \
	tools/cli/load.c \
	tools/cli/serve/http.c tools/cli/serve/job.c tools/cli/serve/listener.c \
	tools/findings/runtimes.c \
	tools/live/cgroup_state.c tools/live/fields.c tools/live/history.c tools/live/interposer.c \
	tools/live/maps.c tools/live/nvml.c tools/live/page_cache.c tools/live/pagemap.c \
	tools/live/presence.c tools/live/process_list.c tools/live/reading.c \
	tools/live/reading_file.c tools/live/safetensors.c tools/live/scope.c \
	tools/live/shared_copies.c tools/live/smaps.c tools/live/survey.c \
	tools/model/account.c tools/model/builder.c tools/model/cycles.c tools/model/devices.c \
	tools/model/domains.c tools/model/holdings.c tools/model/model.c tools/model/objects.c \
	tools/model/sites.c tools/model/sums.c tools/model/types.c tools/model/usage.c \
	tools/passes/analysis.c tools/passes/behaviour.c tools/passes/recordings.c \
	tools/passes/rows.c \
	tools/passes/account/account.c tools/passes/account/anonymous.c \
	tools/passes/account/arenas.c tools/passes/account/files.c tools/passes/account/growth.c \
	tools/passes/account/ledger.c tools/passes/account/lineage.c \
	tools/passes/account/segments.c tools/passes/account/unrecorded.c \
	tools/passes/cycles/baselines.c tools/passes/cycles/repetition.c \
	tools/passes/cycles/pile.c tools/passes/cycles/tracker.c \
	tools/passes/devices/accounts.c tools/passes/devices/expandable.c \
	tools/passes/devices/tracker.c \
	tools/passes/symbols/naming.c tools/passes/symbols/search.c tools/passes/symbols/stored.c \
	tools/passes/symbols/symbols.c tools/passes/symbols/wrappers.c \
	tools/passes/timeline/lifetimes.c tools/passes/timeline/map.c \
	tools/passes/timeline/peak_snapshots.c tools/passes/timeline/series.c \
	tools/passes/timeline/timeline.c \
	tools/plan/pack/csv_input.c tools/plan/pack/csv_rows.c \
	tools/plan/replay/replay.c \
	tools/reader/definitions.c tools/reader/fleet.c tools/reader/folder.c tools/reader/header.c \
	tools/reader/reader.c tools/reader/slots.c tools/reader/stream.c tools/reader/validator.c \
	tools/share/store.c \
	tools/util/atomic_file.c tools/util/cells.c tools/util/escape.c tools/util/files.c \
	tools/util/intern.c tools/util/json.c tools/util/log.c tools/util/memory.c \
	tools/util/terminal.c tools/util/words.c

bin_PROGRAMS += tarn
tarn_SOURCES = $(FUZZED_CODE) \
	tools/cli/command.c tools/cli/inspection.c tools/cli/main.c tools/cli/output.c \
	tools/cli/plan_file.c \
	tools/cli/commands/check.c tools/cli/commands/control.c tools/cli/commands/diff.c \
	tools/cli/commands/doctor.c tools/cli/commands/export.c tools/cli/commands/inspect.c \
	tools/cli/commands/pack.c tools/cli/commands/record.c tools/cli/commands/replay.c \
	tools/cli/commands/report.c tools/cli/commands/resolve.c tools/cli/commands/run.c \
	tools/cli/commands/serve.c tools/cli/commands/top.c tools/cli/commands/tune.c \
	tools/cli/launch/attach.c tools/cli/launch/guest_folders.c tools/cli/launch/launch.c \
	tools/cli/launch/preload.c tools/cli/launch/preload_check.c tools/cli/launch/supervise.c \
	tools/cli/serve/answers.c \
	tools/findings/budgets.c tools/findings/causes.c tools/findings/findings.c \
	tools/findings/outlier.c tools/findings/ranking.c \
	tools/findings/device/failure.c tools/findings/device/idle.c \
	tools/findings/latency/arena.c tools/findings/latency/huge_pages.c \
	tools/findings/latency/misaligned.c tools/findings/latency/regrowth.c \
	tools/findings/latency/spills.c tools/findings/latency/stale_plan.c \
	tools/findings/leaks/accumulation.c tools/findings/leaks/doubt.c \
	tools/findings/leaks/garbage.c tools/findings/leaks/growth.c tools/findings/leaks/heap.c \
	tools/findings/leaks/leaks.c tools/findings/leaks/replacement.c \
	tools/findings/leaks/retention.c tools/findings/leaks/returned.c \
	tools/findings/leaks/rise.c tools/findings/leaks/slow.c tools/findings/leaks/trend.c \
	tools/findings/leaks/unrouted.c \
	tools/findings/peak/asynchronous.c tools/findings/peak/copied.c \
	tools/findings/peak/duplicates.c tools/findings/peak/fragmentation.c \
	tools/findings/peak/kills.c tools/findings/peak/limit.c tools/findings/peak/top_site.c \
	tools/live/duplicates.c tools/live/kept_readings.c tools/live/monitor.c \
	tools/live/retention.c tools/live/schedule.c \
	tools/live/doctor/kernel.c tools/live/doctor/loader.c \
	tools/output/check.c tools/output/diff.c tools/output/doctor.c tools/output/inspect.c \
	tools/output/metrics.c tools/output/replay.c tools/output/top.c tools/output/tune.c \
	tools/output/export/csv.c tools/output/export/folded.c tools/output/export/perfetto.c \
	tools/output/export/pickle.c tools/output/export/pprof.c tools/output/export/protobuf.c \
	tools/output/export/snapshot.c tools/output/export/stack_rows.c \
	tools/output/html/account.c tools/output/html/catalog.c tools/output/html/data.c \
	tools/output/html/html.c \
	tools/output/json/account.c tools/output/json/cycles.c tools/output/json/devices.c \
	tools/output/json/fleet.c tools/output/json/objects.c tools/output/json/parts.c \
	tools/output/json/report.c \
	tools/output/text/account.c tools/output/text/devices.c tools/output/text/domains.c \
	tools/output/text/fleet.c tools/output/text/objects.c tools/output/text/report.c \
	tools/output/text/tables.c \
	tools/passes/byte_changes.c tools/passes/changes.c tools/passes/container.c \
	tools/passes/kills.c tools/passes/library_reserves.c tools/passes/second_pass.c \
	tools/passes/survivors.c tools/passes/tuning.c \
	tools/passes/symbols/lookup.c tools/passes/symbols/names.c \
	tools/plan/pack/packing.c \
	tools/plan/replay/curve.c \
	tools/plan/tune/joint_peak.c tools/plan/tune/period.c tools/plan/tune/size_profile.c \
	tools/plan/tune/steps.c tools/plan/tune/trace.c tools/plan/tune/trials.c \
	tools/plan/tune/tuner.c \
	tools/share/start.c

# The HTML report's page. A script comes after those whose constants it uses as it loads.
PAGE_FILES = $(addprefix tools/output/html/page/,page.html \
	theme.css layout.css charts.css tables.css \
	format.js dom.js model.js state.js history.js plot.js navigation.js table.js cycles.js \
	timeline.js map.js calls.js icicle.js flame.js summary.js tables.js findings.js fleet.js \
	account_model.js account_timeline.js account.js owners.js inspection.js devices.js main.js \
	curve.js objects.js domains.js)
nodist_tarn_SOURCES = tools/output/html/embedded.c
CLEANFILES += tools/output/html/embedded.c
EXTRA_DIST += tools/output/html/page tools/output/html/embed tools/output/html/.eslintrc.json
tools/output/html/embedded.c: tools/output/html/embed $(PAGE_FILES)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$^ >$@.new && mv $@.new $@

# Relative, so that an installed tree can be moved.
LIBDIR_FROM_BINDIR = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')
tarn_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools -DLIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"'
tarn_LDADD = libcore.la $(TOOL_LIBS) -lm -ldl
