#!/usr/bin/env bats
# What -o does to a file, in every subcommand that writes one.

load ../helper

WRITERS=('report rec' 'report rec --format html' 'diff rec rec' 'export rec --format csv' 'tune rec')

given_recording() {
    "$TARN" record -o rec "$BIN/small_server" 5000
    mkdir out
    echo precious >out/old
}

# without_room SIGXFSZ-ACTION ARGUMENTS: tarn, where no file can grow.
without_room() {
    bash -c 'trap "$1" XFSZ; ulimit -c 0 -f 0; exec "$0" $2' "$TARN" "$@" 2>&1 | cat
    return "${PIPESTATUS[0]}"
}

@test "a write that fails, or a signal meanwhile, leaves the old file and no other" {
    given_recording
    for writer in "${WRITERS[@]}"; do
        run -1 without_room '' "$writer -o out/old"
        assert_contains "$output" 'cannot write out/old: File too large'
        run -153 without_room - "$writer -o out/old"
        assert_equal "$(ls -A out) $(cat out/old)" 'old precious'
    done
}

@test "a bad path is refused before any recording is read" {
    for writer in "${WRITERS[@]}"; do
        read -ra words <<<"$writer"
        run -1 "$TARN" "${words[@]}" -o absent/new
        assert_message "$output" 'cannot write absent/new: No such file'
        run -1 "$TARN" "${words[@]}" -o .
        assert_message "$output" 'cannot write .: Is a directory'
        run -1 "$TARN" "${words[@]}" -o ''
        assert_message "$output" 'cannot write : No such file'
    done
}

@test "a link stays, even one to no file yet, and a file keeps its mode" {
    given_recording
    "$TARN" report rec >expected
    chmod 604 out/old
    ln -s old out/link
    ln -s new out/ahead
    umask 027
    "$TARN" report rec -o out/link
    "$TARN" report rec -o out/ahead
    assert_same_file out/old expected
    assert_same_file out/new expected
    assert_equal "$(stat -c %a out/old out/new | xargs)" '604 640'
    [[ -L out/link && -L out/ahead ]]
}

@test "a file that is a mount point is written in place" {
    need_mount_namespace
    given_recording
    touch volume
    # shellcheck disable=SC2016  # The inner shell expands it.
    "${UNSHARE[@]}" sh -c 'mount --bind out/old volume && "$0" report rec -o volume' "$TARN"
    "$TARN" report rec >expected
    assert_same_file out/old expected
}
