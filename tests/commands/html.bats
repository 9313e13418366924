#!/usr/bin/env bats
# The file that tarn report --format html writes. full/browser.bats opens it.
# shellcheck disable=SC2016,SC2154  # jq has variables too; the helper sets the sizes.

load ../helper

# page CASE: writes report.html, and the data within it as data.json.
page() {
    [[ -d rec ]] || views "$1" rec
    bounded "$TARN" report rec --format html -o report.html 2>/dev/null
    views data report.html >data.json
}

@test "the page is one file that refers to no other" {
    page server
    run -1 grep -En '(src|href)="[^d]|url\(|@import|https?:|^import ' report.html
    grep -q "default-src 'none'" report.html
    assert_json data.json ".report.peak_live_bytes == 68 * $MiB"
}

@test "the page's script parses as one module" {
    need node
    page server
    sed -n '/^<script type="module">/,/^<\/script>/{//!p}' report.html >page.mjs
    grep -q 'function setUpFlame' page.mjs
    node --check page.mjs
}

@test "no name can end the script that holds it" {
    page hostile
    assert_equal "$(grep -o '</script' report.html | wc -l)" 2
    run -1 grep -e '<img' -e '<!--' report.html
    assert_json data.json '.strings | index("</script><img src=x onerror=alert(1)><!--")'
}

@test "the timeline has the levels, the samples and the spills" {
    page server
    assert_json data.json "[range(1; 5) as \$column | .timelines[0].bins |
        [.[range(\$column; length; 5)]] | max / $MiB] == [68, 52, 64, 16]"
}

@test "a long run is thinned, and what remains of it is exact" {
    views thinned "$TARN"
}

@test "the page stays under 10 MiB however many and long the names are" {
    page wordy
    (($(stat -c %s report.html) < 10 * MiB))
    assert_json data.json '.sites_left_out > 0 and (.sites | length) > 5 and (.figures | length + 1)
        as $width | (.figures | index("bytes_at_peak") + 1) as $column |
        ([.site_sums | .[range($column; length; $width)]] | add) == .report.peak_live_bytes'
}

@test "the processes with the highest peaks get a view, with their own part of a shared site" {
    page family
    assert_json data.json '[.timelines[].process.pid] == [range(21; 5; -1)] and .process_count == 21'
    assert_json data.json "(.figures | index(\"bytes_at_peak\") + 1) as \$column |
        all(.timelines[1:][]; .sites[\$column] == .process.pid * $MiB)"
}

@test "a recording with gaps or without buffers makes a page" {
    page empty
    assert_json data.json '.timelines == []'
    python3 "$BATS_TEST_DIRNAME/synthetic.py" paused rec/7.tarn
    page paused
    assert_json data.json "[.timelines[0].moments[][1]] | max == 5 * $MiB"
}

@test "the page has each reading of the account, and its owners' stacks" {
    page service
    assert_json data.json ".account | .limit == 1024 * $MiB and (.points | length) == 9 and
        all(.points[]; (.kinds | add) == .total) and [.points[] | select(.is_peak).total] == [426 * $MiB]"
    assert_json data.json '.account.owners[0][4] as $site | .sites[$site - 1][1] as $frame |
        .strings[.frames[5 * ($frame - 1)] - 1] == "remember"'
}

@test "the page stays under 10 MiB however many owners there are, and keeps the sums" {
    page crowded
    (($(stat -c %s report.html) < 10 * MiB))
    assert_json data.json '.account | (.owners | length | . > 100 and . < 3000) and
        (.owners[0][0] | startswith("/2999<")) and all(.points[]; (.kinds | add) == .total)'
}
