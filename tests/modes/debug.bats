#!/usr/bin/env bats
# The debug build, which checks the consistency of every structure after each use of the heap.

load ../helper

@test "the heap stays consistent under each backend, through spills, moves, forks and threads" {
    for setting in TARN_DECAY=0.02 TARN_LIMIT=4M TARN_GUARD=1 TARN_OBSERVE=1; do
        for program in 'random_traffic 500' realloc_across 'family exit' 'moved_pages alone'; do
            read -ra words <<<"$program"
            [[ $program != moved* || $setting == TARN_DECAY* ]] || continue
            (export "${setting?}" &&
                behaves --preloads "$BIN/libtarn-debug.so" "$BIN/${words[0]}" "${words[@]:1}")
        done
    done
}

@test "only the debug build holds the checks" {
    grep -q 'the heap is inconsistent' "$BIN/libtarn-debug.so"
    run -1 grep -q 'the heap is inconsistent' "$PRELOAD"
}
