# The interposer is loaded by path and never linked against, so it is built as a plain shared
# object, without libtool's names and wrappers.
preloaddir = $(libdir)
preload_PROGRAMS = libtarn-preload.so

# The heap and all below it, which the unit tests build too.
HEAP_FILES = \
	preload/backends/guard.c preload/backends/passthrough.c preload/backends/routed.c \
	preload/backends/unrouted.c preload/heap/allocate.c preload/heap/decay_thread.c \
	preload/heap/heap.c preload/heap/pressure.c preload/heap/thread_cache.c preload/os/intern.c \
	preload/heap/private_cache.c preload/heap/small_cache.c \
	preload/os/lock.c preload/os/log.c preload/os/metadata.c preload/os/reentry.c \
	preload/os/symbols.c preload/os/sys.c preload/stack/modules.c preload/stack/print.c \
	preload/stack/rule.c preload/stack/unwind.c preload/stack/python/code.c \
	preload/stack/python/frames.c preload/stack/python/layout.c preload/stack/python/lines.c \
	preload/stack/python/peek.c preload/stats/live_page.c preload/stats/stats_file.c \
	preload/stats/summary.c preload/trace/definitions.c preload/trace/file.c \
	preload/trace/live_table.c preload/trace/mappings.c preload/trace/peaks.c \
	preload/trace/sampler.c preload/trace/process_sample.c preload/trace/recorder.c \
	preload/trace/snapshots.c \
	preload/trace/trace.c preload/vm/deferred_syscalls.c preload/vm/guard_pages.c \
	preload/vm/long_lived_sites.c preload/vm/region.c preload/vm/reuse_audit.c \
	preload/vm/vm.c preload/vm/zero_and_copy.c

libtarn_preload_so_SOURCES = $(CORE_FILES) $(HEAP_FILES) \
	preload/adapters/adapter.c preload/adapters/forward.c preload/adapters/ggml.c \
	preload/adapters/hook.c preload/adapters/onnxruntime_arena.c \
	preload/adapters/library.c preload/adapters/litert.c preload/adapters/llama.c \
	preload/adapters/marks.c preload/adapters/numpy.c preload/adapters/onnxruntime.c \
	preload/adapters/openvino.c preload/adapters/python.c preload/adapters/request.c \
	preload/adapters/torch.c preload/interpose/derived.c preload/interpose/malloc.c \
	preload/interpose/mappings.c preload/process/small_blocks.c \
	preload/adapters/pymalloc.c preload/adapters/python_objects.c \
	preload/adapters/python_requests.c \
	preload/interpose/new.c preload/interpose/tuning.c preload/interpose/watch.c \
	preload/adapters/cuda.c preload/adapters/torch_cuda.c preload/process/devices.c \
	preload/process/attach.c preload/process/recording.c \
	preload/interpose/serving.c preload/share/content.c preload/share/exchange.c \
	preload/share/folder.c preload/share/rings.c \
	preload/share/member.c preload/share/obstacles.c preload/share/pieces.c \
	preload/share/resume.c preload/share/round.c preload/share/settle.c preload/share/sharing.c \
	preload/share/state.c preload/share/status.c preload/share/stop.c preload/vm/views.c \
	preload/process/fast_path.c preload/process/fork.c preload/process/process.c \
	preload/process/settings.c preload/process/startup.c preload/vm/jemalloc.c preload/vm/kernel.c
EXTRA_DIST += $(wildcard $(srcdir)/preload/*/*.h $(srcdir)/preload/*/*/*.h)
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
