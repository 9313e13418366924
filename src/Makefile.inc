# Everything but the metadata allocator, which each user of the engines supplies (base/meta.h).
CORE_FILES = \
	src/base/arith.h \
	src/base/check.h \
	src/base/clock.h \
	src/base/digest.h \
	src/base/hash.h \
	src/base/meta.h \
	src/base/parse.c src/base/parse.h \
	src/base/sized.c src/base/sized.h \
	src/base/status.c \
	src/base/text.c src/base/text.h \
	src/base/tree.c src/base/tree.h \
	src/engine/extents.c src/engine/extents.h \
	src/engine/numa.c src/engine/numa.h \
	src/engine/pool.c src/engine/pool.h \
	src/engine/residency.c src/engine/residency.h \
	src/engine/reusing.c src/engine/reusing.h \
	src/engine/scoped.c src/engine/scoped.h \
	src/engine/type.c src/engine/type.h \
	src/format/attach.h \
	src/format/bell.h \
	src/format/codec.c src/format/codec.h \
	src/format/devices.h \
	src/format/link.h \
	src/format/live.h \
	src/format/names.c src/format/names.h \
	src/format/plan.c src/format/plan.h \
	src/format/recording.c src/format/recording.h \
	src/format/share.c src/format/share.h \
	src/proc/cgroup.c src/proc/cgroup.h \
	src/proc/files.c src/proc/files.h \
	src/router/counters.c src/router/counters.h \
	src/router/plan_cursor.c src/router/plan_cursor.h \
	src/router/options.c src/router/options.h \
	src/router/pace.h \
	src/router/router.c src/router/router.h \
	src/router/snapshot.c src/router/snapshot.h \
	src/router/staleness.h

PLANNER_FILES = src/planner/pack.c \
	src/planner/budget.c src/planner/budget.h \
	src/planner/events.c src/planner/events.h \
	src/planner/greedy.c src/planner/greedy.h \
	src/planner/lifetime_index.c src/planner/lifetime_index.h \
	src/planner/long_lived.c src/planner/long_lived.h \
	src/planner/nogoods.c src/planner/nogoods.h \
	src/planner/occupancy.c src/planner/occupancy.h \
	src/planner/order.c src/planner/order.h \
	src/planner/problem.c src/planner/problem.h \
	src/planner/search.c src/planner/search.h \
	src/planner/search_state.c src/planner/search_state.h \
	src/planner/section_weights.c src/planner/section_weights.h \
	src/planner/skyline.c src/planner/skyline.h \
	src/planner/solve.c src/planner/solve.h \
	src/planner/sort.c src/planner/sort.h

RELAYOUT_FILES = \
	src/relayout/axes.c src/relayout/axes.h \
	src/relayout/axis_groups.c src/relayout/axis_groups.h \
	src/relayout/blocks.c src/relayout/blocks.h \
	src/relayout/cursor.h \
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

API_FILES = $(PLANNER_FILES) $(RELAYOUT_FILES) \
	src/api/defaults.c \
	src/api/handles.h \
	src/api/link.c src/api/link.h \
	src/api/pool.c \
	src/api/usage_recorder.c src/api/usage_recorder.h \
	src/api/workspace.c \
	src/relayout/relayout.c \
	src/relayout/thread_pool.c src/relayout/thread_pool.h \
	src/tensor/blobs.c src/tensor/blobs.h \
	src/tensor/dlpack.c \
	src/tensor/dlpack_abi.h \
	src/tensor/elements.c \
	src/tensor/file.c \
	src/tensor/group.c \
	src/tensor/lifetimes.c src/tensor/lifetimes.h \
	src/tensor/reshape.c \
	src/tensor/shape.c src/tensor/shape.h \
	src/tensor/storage.c src/tensor/storage.h \
	src/tensor/table.c \
	src/tensor/tensor.c src/tensor/tensor.h

noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(CORE_FILES)

lib_LTLIBRARIES = libtarn.la
libtarn_la_SOURCES = $(API_FILES) src/base/meta.c
libtarn_la_CFLAGS = $(AM_CFLAGS)
libtarn_la_LIBADD = libcore.la
libtarn_la_LDFLAGS = -version-info 0:1:0 -Wl,--version-script=$(top_srcdir)/src/libtarn.map
EXTRA_libtarn_la_DEPENDENCIES = src/libtarn.map

include_HEADERS = src/tarn.h src/tarn-mark.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tarn.pc
EXTRA_DIST += src/libtarn.map
