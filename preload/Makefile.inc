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
	preload/interpose/derived.c \
	preload/interpose/malloc.c \
	preload/interpose/new.c \
	preload/process/fast_path.c preload/process/fast_path.h \
	preload/interpose/watch.c \
	preload/stack/print.c preload/stack/print.h \
	preload/backends/guard.c preload/backends/guard.h \
	preload/heap/decay.c preload/heap/decay.h \
	preload/process/fork.c preload/process/fork.h \
	preload/heap/front.h \
	preload/heap/heap.c preload/heap/heap.h \
	preload/heap/type_hint.h \
	preload/heap/pressure.c preload/heap/pressure.h \
	preload/heap/process.c \
	preload/process/settings.c preload/process/settings.h \
	preload/heap/thread_cache.c preload/heap/thread_cache.h \
	preload/process/startup.c preload/process/startup.h \
	preload/heap/state.h \
	preload/heap/external_filter.c preload/heap/external_filter.h \
	preload/heap/size_cache.c preload/heap/size_cache.h \
	preload/vm/zero_and_copy.c preload/vm/zero_and_copy.h \
	preload/vm/jemalloc.c preload/vm/jemalloc.h \
	preload/vm/long_lived_sites.c preload/vm/long_lived_sites.h \
	preload/vm/moves.c preload/vm/moves.h \
	preload/vm/numa.c preload/vm/numa.h \
	preload/vm/vm.c preload/vm/vm.h \
	preload/vm/region.c preload/vm/region.h \
	preload/stats/live_page.c preload/stats/live_page.h \
	preload/trace/sample.c preload/trace/sample.h \
	preload/stats/stats_file.c preload/stats/stats_file.h \
	preload/stats/summary.c preload/stats/summary.h \
	preload/stack/python/code.c preload/stack/python/code.h \
	preload/stack/python/frames.c preload/stack/python/frames.h \
	preload/stack/python/layout.c preload/stack/python/layout.h \
	preload/stack/python/lines.c preload/stack/python/lines.h \
	preload/stack/python/peek.c preload/stack/python/peek.h \
	preload/trace/definitions.c preload/trace/definitions.h \
	preload/trace/file.c preload/trace/file.h \
	preload/trace/notes.c preload/trace/notes.h \
	preload/trace/recorder.c preload/trace/recorder.h \
	preload/trace/view.c preload/trace/view.h \
	preload/os/cgroup.c preload/os/cgroup.h \
	preload/vm/deferred_syscalls.c preload/vm/deferred_syscalls.h \
	preload/os/lock.c preload/os/lock.h \
	preload/os/arena.c \
	preload/os/log.c preload/os/log.h \
	preload/os/symbols.c preload/os/symbols.h \
	preload/os/sys.c preload/os/sys.h \
	preload/stack/digest.h \
	preload/stack/keep.c preload/stack/keep.h \
	preload/stack/lock.c preload/stack/lock.h \
	preload/stack/modules.c preload/stack/modules.h \
	preload/stack/rule.c preload/stack/rule.h \
	preload/stack/sources.c preload/stack/sources.h \
	preload/stack/stack.h \
	preload/stack/stacks.c preload/stack/stacks.h \
	preload/stack/unwind.c preload/stack/unwind.h \
	preload/stack/watchers.c preload/stack/watchers.h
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
preload/embedded-jemalloc.o: preload/vm/jemalloc.syms $(JEMALLOC_ARCHIVE)
	@$(MKDIR_P) preload
	$(AM_V_GEN)$(CC) -r -nostdlib -Wl,-u,mallocx -o $@.tmp $(JEMALLOC_ARCHIVE) && \
	$(OBJCOPY) --redefine-syms=$< --wildcard --keep-global-symbol='embedded_*' \
		--remove-section=.init_array $@.tmp $@ && rm $@.tmp

CLEANFILES += preload/embedded-jemalloc.o
EXTRA_DIST += preload/preload.map preload/vm/jemalloc.syms

## Links the interposer so that it loads on glibc 2.28, whichever glibc it is built on.
OLD_GLIBC = preload/compat/old-glibc.ld
libtarn_preload_so_LDADD += $(OLD_GLIBC)

$(OLD_GLIBC): preload/compat/old-glibc
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$< $@ $(CC)

CLEANFILES += $(OLD_GLIBC) $(OLD_GLIBC)-*
EXTRA_DIST += preload/compat/old-glibc
