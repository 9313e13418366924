## Relayout, and its tests.
RELAYOUT_FILES = \
	src/relayout/axes.c src/relayout/axes.h \
	src/relayout/kernels.c src/relayout/kernels.h \
	src/relayout/nest.c src/relayout/nest.h \
	src/relayout/relayout.c \
	src/relayout/team.c src/relayout/team.h \
	src/relayout/walk.c src/relayout/walk.h
API_FILES += $(RELAYOUT_FILES)
include_HEADERS += src/tarn-relayout.h

UNIT_FILES += tests/unit/relayout/cases.c tests/relayout/plain.c tests/relayout/plain.h
