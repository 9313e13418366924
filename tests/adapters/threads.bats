#!/usr/bin/env bats
# Buffers that an asynchronous runtime's own threads get. tests/full/arenas.bats has the real JAX.
# shellcheck disable=SC2154  # The helper sets the units.

load ../helper
load helper

@test "only a thread that the runtime started is called its own, and a finding needs a tenth of the peak" {
    cc -pthread -fPIC -shared -DRUNTIME "$PROGRAMS/threads.c" -o libjax_common.so
    cc -pthread "$PROGRAMS/threads.c" "$PWD/libjax_common.so" -o program
    recorded ./program 8
    assert_json report.json "[.sites[] | select(.worker_of) | [.worker_of, .requested_bytes]] == [[\"JAX\", 8 * $MiB]]"
    assert_json report.json "any(.findings[]; .kind == \"asynchronous\" and .bytes == 8 * $MiB and (.problem | not))"
    recorded ./program 5
    assert_json report.json 'all(.findings[]; .kind != "asynchronous")'
}
