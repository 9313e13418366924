#!/usr/bin/env bats
# The account, on programs whose memory is known: see victims/commands/composition.c.
# shellcheck disable=SC2154,SC2016  # helper.bash and bats set these; jq has variables of its own.

load ../helper
load ../cgroup

teardown() {
    remove_group
    rm -f "/dev/shm/tarn-test-$$"
}

# A measured owner is right to a few pages, and an estimate within its stated error.
DEFINITIONS='
def MiB: 1048576;
def owners(kind; name): [.owners[] | select(.kind == kind and (.name | contains(name)))];
def bytes(kind; name): owners(kind; name) | map(.bytes) | add // 0;
def is(kind; name; size):
    (bytes(kind; name) - size * MiB | fabs) <= (owners(kind; name) | map(.error_bytes) | add) + MiB / 4;
def adds_up: .total_bytes == .unexplained_bytes + (.owners | map(.bytes) | add);
def explained: adds_up and .unexplained_bytes < .total_bytes / 100;'

# account FILTER...: each is true of the account of the recording in rec.
account() {
    "$TARN" report rec --format json >report.json
    local filter
    for filter; do
        jq -e "$DEFINITIONS .account | $filter" report.json >/dev/null || fail "not true: $filter" \
            "$(jq -c '.account | del(.owners, .timeline), (.owners[:12][] | del(.site))' report.json)"
    done
}

record() {
    rm -rf rec
    bounded "$TARN" record -o rec "$@"
}

@test "each owner of a known program is right" {
    record -- "$BIN/composition" everything
    account explained '.scope == "processes" and .process_count == 1' \
        'is("buffers"; "dense_buffer"; 40)' \
        'is("buffers"; "quarter_used_buffer"; 16)' \
        'owners("buffers"; "quarter_used_buffer")[0].requested_bytes == 64 * MiB' \
        'is("small_blocks"; "kilobyte_blocks"; 60)' \
        'is("small_blocks"; "tiny_blocks"; 12)' \
        'is("small_blocks"; "kept_half"; 24) or is("small_blocks"; "kept_half"; 48)' \
        'is("mappings"; "half_used_mapping"; 24)' \
        'is("mappings"; "cut_mapping"; 18)' \
        'is("mappings"; "grown_mapping"; 10)' \
        'is("mappings"; "shared_mapping"; 8)' \
        'is("files"; "model.safetensors"; 20)' \
        'owners("files"; "model.safetensors")[0].group == "weights"' \
        'owners("files"; "/composition") | map(select(.group == "variables"))[0].bytes / MiB | . > 6 and . < 6.5' \
        'owners("files"; "/libc") | any(.group == "code")' \
        'is("shared_memory"; "memfd:queue"; 4)' \
        'is("stacks"; ""; 5)' \
        'bytes("tarn"; "") | . > 0 and . < 4 * MiB' \
        'all(.owners[]; .estimated == (.kind == "small_blocks" or .kind == "idle" and .error_bytes > 0))' \
        'owners("small_blocks"; "kilobyte_blocks")[0] | .site.name == "kilobyte_blocks" and .error_bytes < 24 * MiB'
}

@test "what glibc keeps is idle" {
    record --sample 16K -- "$BIN/composition" holes
    account explained 'is("small_blocks"; "kept_half"; 24)' 'is("idle"; "glibc"; 24)'
}

@test "the owners stay right whoever serves the program" {
    local options
    for options in --observe '--limit 20M' '--threshold 1G' '--threshold 2K'; do
        echo "$options"
        # shellcheck disable=SC2086
        record $options -- "$BIN/composition" everything
        account adds_up '.unexplained_bytes < 4 * MiB' 'is("small_blocks"; "kilobyte_blocks"; 60)' \
            '[.owners[] | select(.name | contains("dense_buffer")).bytes / MiB] | add | . > 39.9 and . < 42.1'
    done
}

@test "an allocator behind tarn has its blocks sampled, and its mappings are not the program's" {
    need_library libjemalloc.so.2
    LD_PRELOAD=$LIBRARY record -- "$BIN/composition" everything
    account adds_up '.unexplained_bytes < 6 * MiB' 'is("small_blocks"; "kilobyte_blocks"; 60)' \
        'bytes("idle"; "libjemalloc") > 0' '.kinds.mappings < 61 * MiB'
}

@test "a thread's arena is glibc's heap too" {
    record -- "$BIN/composition" thread
    account explained 'is("small_blocks"; ""; 100.5)'
}

@test "memory that nothing tells of is unexplained, and goes to no other row" {
    record -- "$BIN/composition" hidden
    account adds_up 'is("buffers"; "dense_buffer"; 40)' \
        '.unexplained_bytes / MiB | . >= 30 and . < 31'
}

@test "without sampling, the heap has no sites and is not called idle" {
    record --sample off -- "$BIN/composition" everything
    account explained 'bytes("small_blocks"; "not sampled") > 120 * MiB' 'bytes("idle"; "glibc") == 0' \
        'is("mappings"; "half_used_mapping"; 24)'
}

@test "a brief peak is caught, with its owner" {
    record -- "$BIN/composition" spike mapped
    account explained 'is("mappings"; "brief_spike"; 48)'
    record -- "$BIN/composition" spike allocated
    account explained 'is("buffers"; "brief_spike"; 48)'
}

@test "tarn's idle memory is shown with the line that last used it" {
    record -- "$BIN/composition" idle
    account explained 'is("idle"; "last used by used_twice"; 24)' 'is("mappings"; "half_used"; 24)'
}

@test "workers share pages once, and their copies go to the site in the parent" {
    record -- "$BIN/composition" workers
    account explained '.process_count == 4' \
        'is("buffers"; "read_by_workers"; 60)' \
        'is("buffers"; "rewritten_by_workers"; 20)' \
        'is("copied"; "rewritten_by_workers"; 60)' \
        'is("buffers"; "own_to_a_worker"; 30)' \
        'is("small_blocks"; "kilobyte_blocks"; 60)' \
        '.kinds.copied < 62 * MiB' \
        'owners("small_blocks"; "kilobyte_blocks")[0].error_bytes > 14 * MiB'
}

@test "a container's total is the kernel's, with what no process maps" {
    contained $((512 * MiB)) "$TARN" record -o rec -- "$BIN/composition" unmapped "/dev/shm/tarn-test-$$"
    account explained '.scope == "container" and .limit_bytes == 512 * MiB' \
        ".total_bytes / $(group_peak) | . > 0.98 and . <= 1" \
        'is("shared_memory"; "/dev/shm/tarn-test"; 16)' \
        '(.kinds.page_cache + .kinds.shared_memory) / MiB | . > 45.5 and . < 52' \
        'is("page_cache"; "/log"; 30) or .kinds.shared_memory > 45 * MiB' \
        'bytes("kernel"; "page tables") > 0' 'bytes("tarn"; "tarn record") > 0'
    run -0 "$TARN" report rec
    assert_contains "$output" "of 512 MiB at most"
    assert_contains "$output" "the container's charge, with 1 process"
}

@test "a growing owner is named, and a steady one is not" {
    record -- "$BIN/composition" leak
    account '[.owners[] | select(.growth_bytes > 0 and .site != null).site.name] == ["leaking_step"]'
    run -0 "$TARN" report rec
    [[ $output =~ Growing\ +~[0-9.]+\ MiB\ in\ [^:]+:\ leaking_step ]] || fail "$output"
}

@test "the weights are unbiased, for any size and over many seeds" {
    local interval total
    for interval in 20K 256K 2M; do
        total=$(record --sample "$interval" -- "$BIN/sample_sizes")
        "$TARN" report rec --format json >report.json
        # Five standard deviations of a sum of samples that lie this far apart.
        assert_json report.json "[.domains[].sites[] | select(.name | startswith(\"of_\"))]
            | group_by(.name) | map(map(.requested_bytes) | add)
            | length == 4 and all(. - $total | fabs < 5 * ($total * $(numfmt --from=iec "$interval") | sqrt))"
    done
}

@test "a bad interval is refused" {
    run -2 --separate-stderr "$TARN" record --sample often -- true
    assert_message "$stderr" '"often" is not a size .* or off'
}

@test "without readings, the account says what it lacks" {
    record -- "$BIN/composition" everything
    rm -r rec/readings
    account adds_up '.scope == "sample" and .unexplained_bytes > 100 * MiB'
    run -0 "$TARN" report rec
    assert_contains "$output" "the recording has no readings"
}

@test "a damaged reading is skipped, and one of another run is not used" {
    record -- "$BIN/composition" everything
    mv rec/readings other
    record -- "$BIN/composition" hidden
    cp other/* rec/readings/
    echo '{"version": 1, "container": {}, "processes": [{"areas": [8, 4, 99, 0]}]}' | gzip >rec/readings/1.json.gz
    head -c 200 "$(find other -type f | tail -n 1)" >rec/readings/2.json.gz
    run -0 --separate-stderr "$TARN" report rec
    assert_message "$stderr" 'skipped .*json.gz: it is damaged'
    account '.total_bytes < 80 * MiB'
}

@test "a window too small for the samples keeps the buffers" {
    run -0 --separate-stderr record --window 64K --sample 4K -- "$BIN/composition" everything
    assert_message "$stderr" 'goes on with big buffers alone'
    account 'bytes("idle"; "glibc") == 0'
    assert_json report.json '.peak_live_bytes == 104 * 1048576 and (.processes[0].cut_short | not)'
}

@test "a program waits only briefly for a tarn record that is stopped" {
    "$TARN" record -o rec -- sh -c 'kill -STOP $PPID; "$0" spike mapped; "$0" everything; touch ended' \
        "$BIN/composition" 3>&- &
    wait_until test -e ended
    kill -CONT $!
    wait $!
    [[ ! -e rec/bell ]]
}
