# Everything but the metadata allocator, which each user of the engines supplies (base/meta.h).
CORE_FILES = \
	src/base/arith.h src/base/hash.h src/base/meta.h \
	src/base/parse.c src/base/parse.h \
	src/base/sized.c src/base/sized.h \
	src/base/status.c \
	src/base/text.c src/base/text.h \
	src/base/tree.c src/base/tree.h \
	src/engine/extents.c src/engine/extents.h \
	src/engine/homes.c src/engine/homes.h \
	src/engine/pool.c src/engine/pool.h \
	src/engine/residency.c src/engine/residency.h \
	src/engine/reusing.c src/engine/reusing.h \
	src/engine/scoped.c src/engine/scoped.h \
	src/engine/type.c src/engine/type.h \
	src/format/live.h \
	src/format/recording.c src/format/recording.h
API_FILES = src/api/defaults.c src/api/handles.h src/api/pool.c src/api/workspace.c

noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(CORE_FILES)

lib_LTLIBRARIES = libtarn.la
libtarn_la_SOURCES = $(API_FILES) src/base/meta.c
libtarn_la_CFLAGS = $(AM_CFLAGS)
libtarn_la_LIBADD = libcore.la
libtarn_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(top_srcdir)/src/libtarn.map
EXTRA_libtarn_la_DEPENDENCIES = src/libtarn.map

include_HEADERS = src/tarn.h src/tarn-mark.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tarn.pc
EXTRA_DIST += src/libtarn.map
