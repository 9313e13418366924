# The interposer is loaded by path and never linked against, so it is built as a plain shared
# object, without libtool's names and wrappers.
preloaddir = $(libdir)
preload_PROGRAMS = libtarn-preload.so

libtarn_preload_so_SOURCES = $(CORE_FILES) \
	preload/adapters/adapter.c preload/adapters/adapter.h \
	preload/adapters/forward.c preload/adapters/forward.h \
	preload/adapters/hook.c preload/adapters/hook.h \
	preload/adapters/library.c \
	preload/adapters/litert.c \
	preload/adapters/llama.c \
	preload/adapters/marks.c \
	preload/adapters/numpy.c \
	preload/adapters/onnxruntime.c \
	preload/adapters/openvino.c \
	preload/adapters/request.c preload/adapters/request.h \
	preload/adapters/torch.c \
	preload/entry/derived.c \
	preload/entry/malloc.c \
	preload/entry/new.c \
	preload/entry/next.c preload/entry/next.h \
	preload/entry/watch.c \
	preload/guard/frames.c preload/guard/frames.h \
	preload/guard/guard.c preload/guard/guard.h \
	preload/heap/decay.c preload/heap/decay.h \
	preload/heap/fork.c preload/heap/fork.h \
	preload/heap/front.h \
	preload/heap/heap.c preload/heap/heap.h \
	preload/heap/pending.h \
	preload/heap/pressure.c preload/heap/pressure.h \
	preload/heap/process.c \
	preload/heap/settings.c preload/heap/settings.h \
	preload/heap/shelves.c preload/heap/shelves.h \
	preload/heap/startup.c preload/heap/startup.h \
	preload/heap/state.h \
	preload/heap/strays.c preload/heap/strays.h \
	preload/heap/tickets.c preload/heap/tickets.h \
	preload/memory/contents.c preload/memory/contents.h \
	preload/memory/jemalloc.c preload/memory/jemalloc.h \
	preload/memory/keepers.c preload/memory/keepers.h \
	preload/memory/moves.c preload/memory/moves.h \
	preload/memory/nodes.c preload/memory/nodes.h \
	preload/memory/pages.c preload/memory/pages.h \
	preload/memory/region.c preload/memory/region.h \
	preload/output/live.c preload/output/live.h \
	preload/output/sample.c preload/output/sample.h \
	preload/output/stats.c preload/output/stats.h \
	preload/output/summary.c preload/output/summary.h \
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
	preload/system/cgroup.c preload/system/cgroup.h \
	preload/system/chores.c preload/system/chores.h \
	preload/system/lock.c preload/system/lock.h \
	preload/system/meta.c \
	preload/system/say.c preload/system/say.h \
	preload/system/symbols.c preload/system/symbols.h \
	preload/system/sys.c preload/system/sys.h \
	preload/unwind/digest.h \
	preload/unwind/keep.c preload/unwind/keep.h \
	preload/unwind/lock.c preload/unwind/lock.h \
	preload/unwind/modules.c preload/unwind/modules.h \
	preload/unwind/rule.c preload/unwind/rule.h \
	preload/unwind/sources.c preload/unwind/sources.h \
	preload/unwind/stack.h \
	preload/unwind/stacks.c preload/unwind/stacks.h \
	preload/unwind/unwind.c preload/unwind/unwind.h \
	preload/unwind/watchers.c preload/unwind/watchers.h
libtarn_preload_so_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/preload -U_FORTIFY_SOURCE

# The compiler must not reason about malloc here, and C++ exceptions pass through operator new.
libtarn_preload_so_CFLAGS = $(AM_CFLAGS) -fPIC -fasynchronous-unwind-tables \
	-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free \
	-ffunction-sections -fdata-sections
libtarn_preload_so_LDFLAGS = -XCClinker -shared -XCClinker -static-libgcc \
	-Wl,--version-script=$(top_srcdir)/preload/preload.map \
	-Wl,-z,defs,-z,now,-z,nodelete,--gc-sections,--as-needed
libtarn_preload_so_LDADD = preload/embedded-jemalloc.o -ldl
EXTRA_libtarn_preload_so_DEPENDENCIES = preload/preload.map

# jemalloc as one object, with its symbols renamed or made local, and without its constructor.
preload/embedded-jemalloc.o: preload/memory/jemalloc.syms $(JEMALLOC_ARCHIVE)
	@$(MKDIR_P) preload
	$(AM_V_GEN)$(CC) -r -nostdlib -Wl,-u,mallocx -o $@.tmp $(JEMALLOC_ARCHIVE) && \
	$(OBJCOPY) --redefine-syms=$< --wildcard --keep-global-symbol='embedded_*' \
		--remove-section=.init_array $@.tmp $@ && rm $@.tmp

CLEANFILES += preload/embedded-jemalloc.o
EXTRA_DIST += preload/preload.map preload/memory/jemalloc.syms

## Links the interposer so that it loads on glibc 2.28, whichever glibc it is built on.
OLD_GLIBC = preload/compat/old-glibc.ld
libtarn_preload_so_LDADD += $(OLD_GLIBC)

$(OLD_GLIBC): preload/compat/old-glibc
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$< $@ $(CC)

CLEANFILES += $(OLD_GLIBC) $(OLD_GLIBC)-*
EXTRA_DIST += preload/compat/old-glibc
