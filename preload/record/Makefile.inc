## The recorder, with its native and Python stacks.
CORE_FILES += src/format/codec.c src/format/codec.h
UNIT_FILES += tests/unit/format/codec.c

libtarn_preload_so_SOURCES += \
	preload/adapters/library.c \
	preload/python/code.c preload/python/code.h \
	preload/python/frames.c preload/python/frames.h \
	preload/python/layout.c preload/python/layout.h \
	preload/python/lines.c preload/python/lines.h \
	preload/python/peek.c preload/python/peek.h \
	preload/record/definitions.c preload/record/definitions.h \
	preload/record/file.c preload/record/file.h \
	preload/record/notes.c preload/record/notes.h \
	preload/record/recorder.c preload/record/recorder.h \
	preload/record/view.c preload/record/view.h \
	preload/unwind/digest.h \
	preload/unwind/keep.c preload/unwind/keep.h \
	preload/unwind/modules.c preload/unwind/modules.h \
	preload/unwind/rule.c preload/unwind/rule.h \
	preload/unwind/sources.c preload/unwind/sources.h \
	preload/unwind/stack.h \
	preload/unwind/stacks.c preload/unwind/stacks.h \
	preload/unwind/unwind.c preload/unwind/unwind.h
