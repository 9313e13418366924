#!/usr/bin/env bats
# The program's threads, and the decay thread among them.

load ../helper

@test "threads allocate while 100 libraries with thread-local data are opened" {
    behaves --counters '.live_bytes == 0' "$BIN/many_libraries"
}

@test "buffers are freed by another thread" {
    behaves --routed 500 --counters '.live_bytes == 0' "$BIN/handover"
}

@test "thousands of short threads with key destructors leave nothing behind" {
    behaves --unlimited --routed 8400 --counters '.live_bytes == 0' "$BIN/short_threads"
}

@test "a pending cancellation does not strike inside an allocation" {
    behaves --counters '.live_bytes == 0' "$BIN/pending_cancel"
}

@test "the decay thread takes none of the program's signals" {
    TARN_DECAY=1000 behaves "$BIN/keeps_signals"
}

@test "the decay thread does not outlive main's pthread_exit, and stdout is flushed" {
    TARN_DECAY=1000 behaves "$BIN/main_exits_first"
    assert_equal "$(<run/stdout)" 'main, exit handler'
}

@test "the decay thread does not outlive the last worker" {
    TARN_DECAY=1000 behaves --unlimited "$BIN/main_exits_first" worker
    assert_equal "$(<run/stdout)" 'main, worker, exit handler'
}

@test "there is no decay thread without idle memory" {
    TARN_DECAY=1000 behaves "$BIN/stays_single"
}

@test "the program runs on when no thread can be started" {
    attempt run "$BIN/no_more_threads"
    assert_equal "$(<run/status)" 0
    assert_routed run/counters.json 4
}

@test "the program exits while its threads allocate" {
    behaves "$BIN/exit_while_busy"
}

@test "the decay thread keeps no closed file open" {
    TARN_DECAY=1 behaves --ways run "$BIN/closes_at_once"
}
