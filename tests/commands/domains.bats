#!/usr/bin/env bats
# Allocations that are not routed buffers, on synthetic recordings.
# shellcheck disable=SC2154  # The helper sets the sizes.

load ../helper

# synthetic CASE [PATH]
synthetic() {
    need python3
    python3 "$BATS_TEST_DIRNAME/synthetic.py" "$1" "${2:-rec/7.tarn}"
}

# report CASE: writes report.json, report.txt and report.html.
report() {
    synthetic "$1"
    bounded "$TARN" report rec --format json -o report.json 2>/dev/null
    bounded "$TARN" report rec --format html -o report.html 2>/dev/null
    bounded "$TARN" report rec >report.txt 2>/dev/null
}

# domain NAME FILTER
domain() {
    assert_json report.json "[.domains[] | select(.name == \"$1\") | $2] == [true]"
}

@test "a recording of routed buffers alone has no domain" {
    report story
    assert_json report.json '.domains == []'
    run -1 grep 'by domain' report.txt
}

@test "each domain has its kind, its figures and its sites, the largest first" {
    report domains
    assert_json report.json '[.domains[] | [.kind, .device, .estimated]] ==
        [["device", 1, false], ["small_blocks", null, true], ["arena", null, false]]'
    domain tensors "[.allocations, .requested_bytes, .live_bytes, .peak_live_bytes] ==
        [2, 3 * $MiB, 3 * $MiB, 3 * $MiB]"
    domain tensors "[.sites[] | [.name, .frames[0].offset, .allocations, .live_bytes]] ==
        [[\"app+0x50\", 80, 1, 2 * $MiB], [\"app+0x40\", 64, 1, $MiB]]"
    grep -A2 -F 'tensors (arena, 100% nested)' report.txt | grep -q '1.00 MiB  *1    app+0x40$'
    grep -qF '"name":"app+0x50","allocations":1' report.html
}

@test "a sample counts by its weight, and shows as an estimate" {
    report domains
    domain malloc "[.allocations, .recorded_allocations, .requested_bytes, .live_bytes] ==
        [16384 + 8192, 2, 3 * $MiB, 2 * $MiB]"
    domain malloc "[.sites[].bytes_at_peak] == [2 * $MiB, $MiB]"
    grep -q '~2.00 MiB  ~3.00 MiB  *~24,576  malloc (small_blocks, estimated)' report.txt
}

@test "an allocation is nested until its parent ends, whoever takes the parent's slot" {
    report domains
    domain tensors ".nested_bytes == 3 * $MiB and .nested_live_bytes == $MiB"
    domain gpu '.nested_bytes == 0'
}

@test "their sites and types make no rows among those of routed buffers" {
    report domains
    assert_json report.json '[.sites[].name] == ["app+0x10"] and [.types[].kind] == ["bytes", "bytes"]
        and [.reclaim_sites[].reclaims] == [1] and .gets == 3'
}

@test "reports, replay, tune, check and the exports never count them as routed buffers" {
    synthetic interleaved "$TARN"
}

@test "replay stays exact among them" {
    synthetic domains
    "$TARN" replay rec --format json >replay.json
    assert_json replay.json '.exact and [.growths, .workspace_hits, .reclaims] == [2, 1, 1]'
}

@test "domains of one kind, device and name add up over processes" {
    synthetic domains rec/8.tarn
    synthetic odd_domain rec/9.tarn
    report domains
    assert_json report.json '.domains | length == 4'
    domain gpu ".allocations == 3 and .peak_live_bytes == 24 * $MiB and (.sites | length) == 1"
    domain tensors ".nested_live_bytes == 2 * $MiB"
}

@test "a window starts from its snapshot, and a segment that continues counts nothing twice" {
    report domains_window
    assert_json report.json '.truncated == false'
    domain tensors "[.allocations, .peak_live_bytes, .live_bytes, .nested_live_bytes] ==
        [0, 3 * $MiB, $MiB, $MiB]"
    report domains_continued
    assert_json report.json '.truncated == false'
    domain tensors "[.allocations, .peak_live_bytes, .live_bytes] == [2, 3 * $MiB, $MiB]"
}

@test "a recording with only such allocations is not called empty" {
    report domains_only
    assert_json report.json '[.domains[].name] == ["tensors"] and .gets == 0 and .sites == []'
    grep -q 'tensors (arena)' report.txt
    run -1 grep 'No buffer' report.txt
}

@test "a recording with other allocations and no readings gets no all-clear" {
    for case in domains_only domains; do
        report "$case"
        assert_contains "$(head -n 1 report.txt)" 'cannot rule out a leak'
        run -1 grep 'nothing to fix' report.txt
    done
    "$TARN" check --no-problems rec >check.txt
    assert_contains "$(<check.txt)" 'cannot tell'
}

@test "devices that hold the same come in the order of their numbers" {
    report devices
    assert_json report.json '[.domains[].device] == [1, 2, 3]'
}

@test "a domain's name is escaped" {
    report odd_domain
    grep -qF '</script>\x1b[2J"\x0a\xff (arena' report.txt
    assert_json report.json '.domains | any(.name == "</script>\u001b[2J\"\n\\xff")'
    assert_equal "$(grep -o '</script' report.html | wc -l)" 2
}

@test "many domains of an unknown kind still fit on one screen" {
    report many_domains
    assert_json report.json '[.domains[] | [.kind, (.name | length)]] == [range(256) | ["other", 63]]'
    (($(wc -l <report.txt) <= 45 && $(wc -L <report.txt) <= 100))
    grep -q 'by domain (top [0-9]* of 256)' report.txt
    grep -q 'Call sites at the peak' report.txt
}

@test "an allocation that contradicts the rest ends the reading" {
    synthetic contradictions "$TARN"
}

@test "an event of a later release takes its time, and another unknown record takes none" {
    report later_event
    assert_json report.json '.processes[0].last_time_ns == 6000 and .gets == 1'
}
