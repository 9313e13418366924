## Tensors, and their tests.
API_FILES += \
	src/tensor/blobs.c src/tensor/blobs.h \
	src/tensor/dlpack.c src/tensor/dlpack_abi.h \
	src/tensor/elements.c \
	src/tensor/file.c \
	src/tensor/group.c \
	src/tensor/lives.c src/tensor/lives.h \
	src/tensor/reshape.c \
	src/tensor/shape.c src/tensor/shape.h \
	src/tensor/storage.c src/tensor/storage.h \
	src/tensor/table.c \
	src/tensor/tensor.c src/tensor/tensor.h

UNIT_FILES += \
	tests/unit/tensor/allocators.c tests/unit/tensor/dlpack.c tests/unit/tensor/faults.c \
	tests/unit/tensor/files.c tests/unit/tensor/groups.c tests/unit/tensor/sources.c \
	tests/unit/tensor/storage.c tests/unit/tensor/tensors.h tests/unit/tensor/values.c \
	tests/unit/tensor/views.c

## tests/unit/tensor/faults.c makes the heap fail on demand.
tests_bin_unit_LDFLAGS = -Wl,--wrap=posix_memalign
tests_bin_unit_asan_LDFLAGS = $(tests_bin_unit_LDFLAGS)
tests_bin_unit_tsan_LDFLAGS = $(tests_bin_unit_LDFLAGS)

check_PROGRAMS += tests/bin/bench-library
tests_bin_bench_library_SOURCES = bench/library.c
tests_bin_bench_library_LDADD = libtarn.la -ljemalloc
tests_bin_bench_library_LDFLAGS = -no-install
