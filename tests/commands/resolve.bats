#!/usr/bin/env bats
# tarn resolve, and how the other commands use the names that it stores.
# shellcheck disable=SC2154,SC2030,SC2031  # run sets stderr and output.

load ../helper

setup() {
    enter_test_folder
    cp "$BIN/named_sites" program
    "$TARN" record -o rec ./program
}

# Prints the name of the site that is inlined into net::forward, which needs debug information.
inlined_name() {
    "$TARN" report "${1:-rec}" --format json 2>warnings |
        jq -r '.sites[] | select(.requested_bytes == 300000) | .name'
}

# Moves the program's debug information to where its build id is looked for under a folder.
split_debug_file() {
    local id
    id=$(readelf -n program | awk '/Build ID/ { print $3 }')
    mkdir -p "$1/.build-id/${id:0:2}"
    objcopy --only-keep-debug program "$1/.build-id/${id:0:2}/${id:2}.debug"
    strip program
}

@test "a resolved recording reads the same in another place, without its binaries" {
    "$TARN" report rec --format json | jq '.sites, .reclaim_sites, .modules' >before
    run -0 --separate-stderr "$TARN" resolve rec
    assert_message "$stderr" 'stored the names of [1-9][0-9]* of [0-9]+ addresses in rec/names.json'
    rm program
    mv rec moved
    "$TARN" report moved --format json 2>warnings | jq '.sites, .reclaim_sites, .modules' >after
    assert_same_file before after
    assert_equal "$(<warnings)" ''
    assert_equal "$(inlined_name moved/*.tarn)" net::inlined_scratch
}

@test "the names are private, and no draft is left behind" {
    (umask 0 && "$TARN" resolve rec)
    assert_equal "$(stat -c '%n %a' rec/names*)" 'rec/names.json 600'
}

@test "resolving again loses no name to a stripped or missing binary" {
    "$TARN" resolve rec
    cp rec/names.json first
    strip program
    "$TARN" resolve rec
    assert_same_file first rec/names.json
    rm program
    run -0 --separate-stderr "$TARN" resolve rec
    assert_message "$stderr" 'stored the names'
    assert_same_file first rec/names.json
}

@test "a changed binary is reported and not stored, and serves once it is back" {
    cp "$TARN" program
    run -0 "$TARN" resolve rec
    assert_message "${lines[0]}" 'program has changed since it was recorded'
    [[ $(inlined_name) == program+0x* ]]
    cp "$BIN/named_sites" program
    assert_equal "$(inlined_name)" net::inlined_scratch
}

@test "names that were stored for another build are not used" {
    "$TARN" resolve rec
    jq '.modules[].build_id = "00"' rec/names.json >other
    mv other rec/names.json
    rm program
    [[ $(inlined_name) == program+0x* ]]
}

@test "--root finds the binaries of a container, through its absolute links" {
    mkdir -p "image/$PWD" image/opt
    mv program image/opt/real
    ln -s /opt/real "image/$PWD/program"
    "$TARN" resolve rec --root image
    assert_equal "$(inlined_name)" net::inlined_scratch
}

@test "a debug file is found by its link" {
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink program.debug program
    assert_equal "$(inlined_name)" net::inlined_scratch
    objcopy --only-keep-debug "$TARN" program.debug
    [[ $(inlined_name) == program+0x* ]]
}

@test "a debug file is found by its build id, with or without the binary" {
    split_debug_file debug
    "$TARN" resolve rec
    [[ $(inlined_name) == program+0x* ]]
    "$TARN" resolve rec --debug-dir debug
    assert_equal "$(inlined_name)" net::inlined_scratch

    rm program rec/names.json
    mkdir -p image/usr/lib
    mv debug image/usr/lib
    "$TARN" resolve rec --root image
    assert_equal "$(inlined_name)" net::inlined_scratch
}

# unusable PATTERN: the report warns and goes on, and resolve leaves the file alone.
unusable() {
    assert_equal "$(inlined_name)" net::inlined_scratch
    assert_message "$(<warnings)" "rec/names.json: $1"
    cp rec/names.json kept
    run -1 "$TARN" resolve rec
    assert_message "$output" "rec/names.json: $1"
    assert_same_file kept rec/names.json
}

@test "a damaged, foreign or newer file of names gets one line" {
    "$TARN" resolve rec
    mv rec/names.json whole
    head -c 200 whole >rec/names.json
    unusable 'cut or damaged at byte'
    echo '[]' >rec/names.json
    unusable "not a file of tarn's names"
    jq '.version = 2' whole >rec/names.json
    unusable 'written by a newer tarn'
    local change
    for change in '= 7' '[0] = null' '[0].path = 7' '[0].locations = []' '[0].locations[] = []' \
        '[0].locations[][0].name = {}' '[0].locations[][0].line = -1'; do
        jq ".modules$change" whole >rec/names.json
        unusable 'damaged in module 1'
    done
}

@test "what is no folder is refused" {
    run -1 "$TARN" resolve rec/*.tarn
    assert_message "$output" 'must be a folder'
    run -1 "$TARN" resolve rec --root nowhere
    assert_message "$output" 'cannot read --root nowhere'
    [[ ! -e rec/names.json ]]
}

@test "the names of version 1 still read" {
    "$TARN" report "$TOP/tests/samples/names-version-1" --format json >report.json 2>warnings
    assert_equal "$(<warnings)" ''
    assert_json report.json '.sites[0] | [.name, .file, .line, .frames[0].inlined, .frames[1].function]
        == ["net::scratch", "/src/net.h", 12, true, "net::forward(int)"]'
}
