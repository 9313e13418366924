#!/usr/bin/env bats
# Start-up, and the company of other libraries.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# beside_allocator SONAME
beside_allocator() {
    need_library "$1"
    TARN_THRESHOLD=$ABOVE_LIBSTDCXX behaves --preloads "$PRELOAD:$LIBRARY" \
        --counters '.live_bytes == 0' "$BIN/workout"
    behaves --preloads "$PRELOAD:$LIBRARY" "$BIN/operators" aligned
    behaves --preloads "$PRELOAD:$LIBRARY" "$BIN/fork_while_busy"

    run -0 --separate-stderr bounded env LD_PRELOAD="$LIBRARY:$PRELOAD" "$BIN/workout"
    assert_message "$stderr" shadowed
    # These allocators lack some of tarn's functions, which must not route on their own.
    bounded env LD_PRELOAD="$LIBRARY:$PRELOAD" "$BIN/realloc_across"
    bounded env LD_PRELOAD="$LIBRARY:$PRELOAD" "$BIN/operators" aligned-array

    # `tarn run` puts itself first.
    bounded env LD_PRELOAD="$LIBRARY" "$TARN" run --stats stats.json -- "$BIN/workout"
    assert_routed stats.json
}

@test "a library allocates, fails a dlsym and forks before tarn's constructor" {
    behaves --preloads "$PRELOAD:$BIN/early.so" "$BIN/workout"
    behaves --preloads "$BIN/early.so:$PRELOAD" "$BIN/workout"
}

@test "settings hold in a program that allocates before libc's constructor" {
    TARN_THRESHOLD=16K behaves --counters ".requested_bytes % (64 * $KiB) == 32 * $KiB" \
        "$BIN/before_libc"
}

@test "settings hold in a program that overwrites its environment" {
    behaves --routed 2 "$BIN/wipes_environment"
}

@test "an earlier preload that wraps mmap and open may allocate" {
    behaves --preloads "$BIN/wrapper.so:$PRELOAD" "$BIN/workout"
    TARN_LIMIT=4K behaves --preloads "$BIN/wrapper.so:$PRELOAD" "$BIN/workout"
}

@test "a later preload that wraps mmap and open may allocate" {
    behaves --preloads "$PRELOAD:$BIN/wrapper.so" "$BIN/workout"
    behaves --preloads "$PRELOAD:$BIN/wrapper.so" "$BIN/last_owner" dontfork
}

@test "tcmalloc may be preloaded too, in either order" {
    beside_allocator libtcmalloc_minimal.so.4
}

@test "jemalloc may be preloaded too, in either order" {
    beside_allocator libjemalloc.so.2
}

@test "mimalloc may be preloaded too, in either order" {
    beside_allocator libmimalloc.so.2
}

@test "the host's jemalloc settings do not reach the private jemalloc" {
    MALLOC_CONF=stats_print:true,no_such_option:1 TARN_LIMIT=4K behaves "$BIN/workout"
}

@test "an allocator linked into the program shadows tarn, which says so" {
    behaves --ways 'plain run' --routed 0 --counters '.gets == 0' --says shadowed "$BIN/own_malloc"
    run -0 --separate-stderr bounded "$TARN" record -o rec -- "$BIN/own_malloc"
    assert_contains "$stderr" shadowed
}

@test "a program that only takes the address of malloc does not shadow tarn" {
    behaves "$BIN/fixed_address"
}

@test "tarn may be preloaded twice" {
    behaves --preloads "$PRELOAD:$PRELOAD" --counters '.gets == 10' "$BIN/same_size" 10
}

@test "without libunwind, a recording has no stacks and one warning says so" {
    mkdir libraries
    echo 'not a library' >"libraries/libunwind-$(uname -m).so.8"
    cp libraries/libunwind-* libraries/libunwind.so.8
    export LD_LIBRARY_PATH=$PWD/libraries
    behaves --ways 'plain run' "$BIN/workout"
    behaves --ways 'plain record' --says libunwind "$BIN/workout"
}

@test "another unwinder in the host is not mistaken for libunwind" {
    behaves --preloads "$BIN/other_unwinder.so:$PRELOAD" "$BIN/known" return
    assert_site record-preloaded/counters.json load_weights
}

@test "the host may use libunwind itself" {
    need_library libunwind.so.8
    behaves --preloads "$LIBRARY:$PRELOAD" "$BIN/known" return
    assert_site record-preloaded/counters.json load_weights
}

@test "tarn adds no symbols and no C++ runtime to the host" {
    behaves "$BIN/clean_scope"
    TARN_LIMIT=4K behaves --unlimited "$BIN/clean_scope"
}

@test "errno is 0 at main, and signals, descriptors, threads and children are as without tarn" {
    behaves "$BIN/clean_start"
}

@test "free keeps errno, and a pending dlerror stays" {
    behaves "$BIN/keeps_errno"
    TARN_LIMIT=4K behaves --ways run "$BIN/keeps_errno"
}

@test "a warning that cannot be written does not end the program" {
    mkfifo pipe
    # Descriptor 6 becomes a pipe with no reader.
    exec 5<>pipe
    exec 6>pipe 5<&-
    bounded env --default-signal=PIPE LD_PRELOAD="$PRELOAD" TARN_THRESHOLD=bad \
        "$BIN/same_size" 1 >stdout 2>&6
    assert_equal "$(<stdout)" 'done'
}

@test "tarn stands down for a program that frees through the next allocator's own functions" {
    need_library libjemalloc.so.2
    run -0 env LD_PRELOAD="$PRELOAD:$LIBRARY" "$BIN/sized_free_by_name"
    assert_message "$output" 'calls sdallocx'
}
