## The router, the plans that it follows, and their tests.
CORE_FILES += \
	src/format/link.h \
	src/format/names.c src/format/names.h \
	src/format/plan.c src/format/plan.h \
	src/router/counters.c src/router/counters.h \
	src/router/follower.c src/router/follower.h \
	src/router/staleness.h \
	src/router/options.c src/router/options.h \
	src/router/pace.h \
	src/router/router.c src/router/router.h \
	src/router/snapshot.c src/router/snapshot.h
API_FILES += src/api/link.c src/api/link.h src/api/watch.c src/api/watch.h
UNIT_FILES += tests/unit/router/moves.c tests/unit/router/steps.c
ANALYSIS_FILES += tools/analysis/objects.c tools/analysis/objects.h
tarn_SOURCES += \
	tools/analysis/container.c tools/analysis/container.h \
	tools/replay/curve.c tools/replay/curve.h tools/replay/types.h \
	tools/report/objects.c tools/report/objects.h \
	tools/tune/explain.c tools/tune/explain.h \
	tools/tune/own.c tools/tune/own.h \
	tools/tune/period.c tools/tune/period.h \
	tools/tune/steps.c tools/tune/steps.h \
	tools/tune/trace.c tools/tune/trace.h
PAGE_FILES += tools/html/page/curve.js tools/html/page/objects.js
