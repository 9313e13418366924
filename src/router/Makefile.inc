## The router, the plans that it follows, and their tests.
CORE_FILES += \
	src/format/plan.c src/format/plan.h \
	src/router/counters.c src/router/counters.h \
	src/router/options.c src/router/options.h \
	src/router/pace.h \
	src/router/router.c src/router/router.h \
	src/router/snapshot.c src/router/snapshot.h
