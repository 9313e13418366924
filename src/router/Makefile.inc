## The router, the plans that it follows, and their tests.
CORE_FILES += \
	src/format/plan.c src/format/plan.h \
	src/router/counters.c src/router/counters.h \
	src/router/follower.c src/router/follower.h \
	src/router/staleness.h \
	src/router/options.c src/router/options.h \
	src/router/pace.h \
	src/router/router.c src/router/router.h \
	src/router/snapshot.c src/router/snapshot.h
UNIT_FILES += tests/unit/router/moves.c tests/unit/router/steps.c
tarn_SOURCES += \
	tools/analysis/container.c tools/analysis/container.h \
	tools/replay/curve.c tools/replay/curve.h \
	tools/tune/explain.c tools/tune/explain.h \
	tools/tune/period.c tools/tune/period.h \
	tools/tune/steps.c tools/tune/steps.h \
	tools/tune/trace.c tools/tune/trace.h
PAGE_FILES += tools/html/page/curve.js
