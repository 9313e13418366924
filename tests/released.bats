#!/usr/bin/env bats
# What is released stays: libtarn's ABI, the JSON keys and the formats' versions.
# scripts/renew-baselines stores additions in tests/released/.

load helper
load shipped

RELEASED=$TOP/tests/released

dump_abi() {
    need abidw abidiff
    readelf --sections "$BUILD/.libs/libtarn.so" | grep -q debug_info || skip "needs a build with -g"
    # Each compiler spells the same types in its own way.
    ! readelf -p .comment "$BUILD/.libs/libtarn.so" | grep -q clang || skip "needs a build by gcc"
    "$RELEASED/abi" "$BUILD/.libs/libtarn.so" >built.abi
}

# keeps_abi BASELINE
keeps_abi() {
    abidiff --no-added-syms --no-default-suppression "$1" built.abi
}

# lost_keys BASELINE: a key that was released as null may have any type.
lost_keys() {
    awk 'NR == FNR { has[$0]; has[$1 " " $2 " null"]; next } !($0 in has)' built.txt "$1"
}

# version_of NAME: the newest version of a format.
version_of() {
    grep -rhE "^#define $1_VERSION " "$TOP/src/format" | awk '{ print $3 }'
}

@test "libtarn keeps its released ABI" {
    dump_abi
    keeps_abi "$RELEASED/libtarn.abi"
}

@test "the ABI check sees a lost function, a moved field and a changed enumerator" {
    dump_abi
    for change in 's/tarn_pool_clear/tarn_pool_wipe/g' \
        "s/layout-offset-in-bits='64'/layout-offset-in-bits='96'/" \
        "s/name='TARN_ERROR_BUSY' value='5'/name='TARN_ERROR_BUSY' value='50'/"; do
        sed "$change" built.abi >other.abi
        run keeps_abi other.abi
        # Status 4 is a change, and 8 is added for an incompatible one.
        ((status == 4 || status == 12)) || fail "status $status after $change"
    done
}

@test "every released JSON key is still there, with its type" {
    need jq python3
    "$RELEASED/json-keys" "$BUILD" >built.txt
    assert_equal "$(lost_keys "$RELEASED/json-keys.txt")" ''

    printf '%s\n' 'stats .gets number' 'stats .gets string' 'stats .gone null' >other.txt
    assert_equal "$(lost_keys other.txt)" $'stats .gets string\nstats .gone null'
}

@test "every subcommand that writes JSON has released keys" {
    for name in $(subcommands); do
        [[ $("$TARN" "$name" --help) != *'--format '*'|json'* ]] ||
            grep -q "^$name " "$RELEASED/json-keys.txt" ||
            fail "add $name to tests/released/json-keys"
    done
}

@test "each version of the recording has a sample, which reads whole" {
    newest=$(version_of RECORDING)
    ((newest >= 1))
    for ((version = 1; version <= newest; version++)); do
        sample=$TOP/tests/samples/version-$version.tarn
        assert_equal "$(od -An -j8 -N4 -tu4 "$sample" | tr -d ' ')" "$version"
        "$TARN" report "$sample" --format json >report.json
        assert_json report.json '.gets > 0 and .truncated == false'
    done
}

@test "the sample of readings gives its account, and its kill" {
    "$TARN" report "$TOP/tests/samples/readings-version-1" --format json >report.json
    assert_json report.json '.account | .scope == "container" and .limit_bytes == 134217728
        and any(.owners[]; .site.name == "load_weights" and .bytes == 41943040)'
    assert_json report.json '.findings[0].kind == "oom_kill"'
}

@test "the sample of a GPU gives its owners, and the driver's total" {
    "$TARN" report "$TOP/tests/samples/devices-version-3" --format json >report.json
    assert_json report.json '.devices[0] | .owners[0].site.name == "load_weights"
        and .cuda_malloc_bytes == 110 * 1048576 and .unseen_bytes == 300 * 1048576'
}

@test "the sample of a history gives its points" {
    "$TARN" report "$TOP/tests/samples/history-version-1" --format json >report.json
    assert_json report.json '.account.history | length >= 24 and .[-1].kinds.buffers > .[5].kinds.buffers'
}

@test "each version of the plan has a sample, which a run follows" {
    newest=$(version_of PLAN)
    ((newest >= 1))
    for ((version = 1; version <= newest; version++)); do
        sample=$TOP/tests/samples/version-$version.plan
        grep -qx "tarn-plan $version" "$sample"
        run -0 "$TARN" run --plan "$sample" -- "$BIN/allocate" malloc
        assert_equal "$(grep '^tarn: ' <<<"$output")" ''
    done
}
