## tarn pack.
SHEET_FILES = tools/pack/rows.c tools/pack/rows.h tools/pack/sheet.c tools/pack/sheet.h
tarn_SOURCES += $(SHEET_FILES) tools/commands/pack.c \
	tools/cli/draft.c tools/cli/draft.h tools/util/clock.h \
	tools/pack/packing.c tools/pack/packing.h

tests/bin/fuzz-csv: $(SHEET_FILES) $(PLANNER_FILES) \
	tools/util/intern.c tools/util/memory.c
