# Everything but the metadata allocator, which each user of the engines supplies (base/meta.h).
CORE_FILES = \
	src/base/arith.h src/base/hash.h src/base/meta.h \
	src/base/parse.c src/base/parse.h \
	src/base/status.c \
	src/base/text.c src/base/text.h \
	src/engine/type.c src/engine/type.h \
	src/format/plan.c src/format/plan.h \
	src/format/recording.c src/format/recording.h \
	src/router/counters.c src/router/counters.h \
	src/router/options.c src/router/options.h

noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(CORE_FILES)

lib_LTLIBRARIES = libtarn.la
libtarn_la_SOURCES = src/base/meta.c
libtarn_la_CFLAGS = $(AM_CFLAGS)
libtarn_la_LIBADD = libcore.la
libtarn_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(top_srcdir)/src/libtarn.map
EXTRA_libtarn_la_DEPENDENCIES = src/libtarn.map

include_HEADERS = src/tarn.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = tarn.pc
EXTRA_DIST += src/libtarn.map
