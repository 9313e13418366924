## The planner, and its tests.
PLANNER_FILES = src/planner/pack.c \
	src/planner/board.c src/planner/board.h \
	src/planner/events.c src/planner/events.h \
	src/planner/greedy.c src/planner/greedy.h \
	src/planner/heat.c src/planner/heat.h \
	src/planner/lessons.c src/planner/lessons.h \
	src/planner/lifetimes.c src/planner/lifetimes.h \
	src/planner/occupancy.c src/planner/occupancy.h \
	src/planner/order.c src/planner/order.h \
	src/planner/problem.c src/planner/problem.h \
	src/planner/search.c src/planner/search.h \
	src/planner/settle.c src/planner/settle.h \
	src/planner/skyline.c src/planner/skyline.h \
	src/planner/solve.c src/planner/solve.h \
	src/planner/work.c src/planner/work.h
API_FILES += $(PLANNER_FILES)
tarn_SOURCES += $(PLANNER_FILES)
UNIT_FILES += tests/unit/planner/api.c tests/unit/planner/search.c
