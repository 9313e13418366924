#!/usr/bin/env bats
# Taking stacks must not disturb the program, wherever it allocates.

load ../helper

small_stack() {
    behaves "$BIN/small_stack" "$@"
    assert_site record/counters.json on_small_stack
}

@test "a C host's C++ plug-in throws, rethrows and cancels threads" {
    local scope
    for scope in local global; do
        TARN_THRESHOLD=$ABOVE_LIBSTDCXX behaves --counters '.live_bytes == 0' \
            "$BIN/plugin_host" "$scope" cxx throw_and_rethrow cancel_a_thread use_containers
    done
}

@test "a C host's C++ plug-in catches bad_alloc" {
    behaves "$BIN/plugin_host" local cxx run_out_of_memory
}

@test "a dl_iterate_phdr callback allocates while others unwind" {
    behaves "$BIN/loader_lock" allocate
}

@test "a dl_iterate_phdr callback waits for a thread that allocates" {
    behaves "$BIN/loader_lock" wait
    assert_site record/counters.json use_new_sites
}

@test "a child forked during a dl_iterate_phdr callback allocates" {
    behaves "$BIN/loader_lock" fork
    assert_site record/counters.json use_new_sites
}

@test "a 1 kHz profiling signal unwinds with backtrace" {
    behaves --unlimited "$BIN/profiled"
}

@test "a 1 kHz profiling signal unwinds with libunwind" {
    need_library libunwind.so.8
    behaves --unlimited "$BIN/profiled" "$LIBRARY"
}

@test "a thread with a 64 KiB stack allocates" {
    small_stack thread 64
}

@test "a thread with a 32 KiB stack allocates" {
    small_stack thread 32
}

@test "a thread with the smallest stack allocates" {
    behaves "$BIN/small_stack" thread 16
    TARN_LIMIT=4K behaves --unlimited "$BIN/small_stack" thread 16
}

@test "a coroutine with a 16 KiB stack allocates" {
    behaves "$BIN/small_stack" coroutine 16
}

@test "coroutines have their stacks recorded" {
    small_stack coroutine 64
}

@test "a handler on an alternate signal stack allocates" {
    small_stack signal 64
}

@test "a handler's stack goes on through a function that was interrupted at its start" {
    [[ $(uname -m) == x86_64 ]] || skip "stacks end at a signal handler on this processor"
    "$TARN" record -o rec "$BIN/misuse" handled
    "$TARN" report rec --format json >report.json
    assert_json report.json 'any(.sites[]; [.frames[].function] |
        index("allocate_and_leave") and .[index("write_byte") + 1] == "main")'
}

@test "generated code with a wild frame pointer allocates" {
    behaves "$BIN/generated_code"
    assert_site record/counters.json under_generated_code
}

@test "a stack of 20,000 frames is cut short" {
    behaves --counters '.gets == 100' "$BIN/deep_stack"
    assert_site record/counters.json descend
    assert_json record/counters.json 'all(.sites[]; .frames | length < 2000)'
}

@test "names stay right when a plug-in loads where another was" {
    behaves --counters '.gets == 7' "$BIN/plugin_swap"
    local name
    for name in first second; do
        assert_json record/counters.json "[.sites[].frames | select(any(.function == \"from_$name\"))]
            | length > 0 and all(any(.function == \"main\") and
                all(.[] | select(.function == \"from_$name\" or .function == \"enter\");
                    .module | endswith(\"$name.so\")))"
    done
}

@test "plug-ins come and go while other threads unwind" {
    behaves --counters '.live_bytes == 0' "$BIN/plugin_churn"
}

@test "starting the unwinder opens no pipe and changes no limit" {
    need strace
    bounded strace -o calls -E LD_PRELOAD="$PRELOAD" -E TARN_RECORD=rec "$BIN/known" return
    assert_contains "$(<calls)" libunwind
    run -1 grep -E '^pipe|RLIMIT_NOFILE, \{' calls
}
