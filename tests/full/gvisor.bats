#!/usr/bin/env bats
# gVisor: a prelinked vDSO, a /proc that lacks fields, and no huge pages.
# shellcheck disable=SC2016,SC2154  # The sandbox's shell expands its own words; run sets output.

load ../helper

# sandboxed SCRIPT: runs it in an empty folder, with $TARN and $BIN set.
sandboxed() {
    need runsc
    ((EUID == 0)) || skip "needs root"
    run -0 bounded runsc --network=none --ignore-cgroups "do" env TARN="$TARN" BIN="$BIN" \
        bash -ec "cd \"\$(mktemp -d)\"; $1"
}

@test "programs run and are recorded under gVisor" {
    sandboxed 'for program in workout "random_traffic 500" "family exit" calloc_recycled \
        realloc_across "moved_pages alone" keeps_errno main_exits_first; do
        "$TARN" run $BIN/$program && "$TARN" record $BIN/$program
    done >/dev/null 2>&1; echo done'
    assert_equal "$output" "done"
}

@test "a report under gVisor has sites and the resident size, and no advice on huge pages" {
    sandboxed '"$TARN" record -o rec "$BIN/glibc_promises" slack; "$TARN" report rec --format json'
    echo "$output" >report.json
    assert_site report.json read_past_the_ends
    assert_json report.json '.peak_footprint_bytes > 1e8 and all(.findings[]; .kind != "huge_pages")
        and any(.findings[]; .kind == "limit")'
}

@test "tarn top sees a process under gVisor" {
    sandboxed 'coproc "$TARN" run "$BIN/on_cue"; echo >&"${COPROC[1]}"; read -r <&"${COPROC[0]}"
        "$TARN" top --format json; true' # Run last, it would take the shell's place.
    echo "$output" >top.json
    assert_json top.json '.processes | length == 1 and .[0].gets > 0'
}
