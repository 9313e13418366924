# Shared by the suites that test what is shipped. It is loaded after helper.bash.
# shellcheck disable=SC2153,SC2154,SC2034  # helper.bash sets the paths; the suites use SOURCE.

subcommands() {
    "$TARN" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

public_functions() {
    grep -hE '^[a-zA-Z]' "$TOP"/src/tarn*.h | grep -v '^static' | grep -oE '\btarn_[a-z_0-9]+\(' |
        tr -d '(' | sort
}

# manual_block PAGE LANGUAGE [HEADING-PATTERN]: the page's blocks, or those right under such a heading.
manual_block() {
    HEADING="^#+ ${3:-.*}\$" awk -v fence="\`\`\`$2" '
        /^```/ { fenced = !fenced; inside = $0 == fence; next }
        !fenced && /^#/ { wanted = $0 ~ ENVIRON["HEADING"] }
        inside && wanted' "$TOP/docs/$1.md"
}

# alone COMMAND...: runs it apart from the make that runs the tests.
alone() {
    env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u TARN_BUILD "$@"
}

in_build() {
    alone flock "$BUILD" make --silent -C "$BUILD" "$@" >/dev/null
}

# logged COMMAND...: shows the end of its output only if it fails.
logged() {
    local log
    log=$(mktemp -p "$BATS_FILE_TMPDIR")
    alone "$@" >"$log" 2>&1 3>&- </dev/null || fail "failed: $*" \
        "$(grep -vE "^(  (CC|GEN)|ok )" "$log" | tail -n 40)"
}

# Unpacks the source archive into SOURCE, and lets builds of it share ccache's objects.
unpack_source() {
    SOURCE=$PWD/tarn-$("$TARN" --version | cut -d' ' -f2)
    in_build distdir distdir="$SOURCE"
    share_objects
}

share_objects() {
    export PATH=/usr/lib/ccache:$PATH CCACHE_BASEDIR=$BATS_RUN_TMPDIR CCACHE_NOHASHDIR=1
    export TMPDIR=$BATS_FILE_TMPDIR
}

# build_source CONFIGURE-ARGUMENT... -- TARGET...: builds all, and those, in SOURCE/build.
build_source() {
    local arguments=()
    while [[ $1 != -- ]]; do arguments+=("$1") && shift; done
    mkdir "$SOURCE/build"
    logged env -C "$SOURCE/build" ../configure "${arguments[@]}"
    # One after the other: "all" starts a make of its own, which would race for the same files.
    local make=(make -C "$SOURCE/build" --silent --keep-going --jobs "$(nproc)")
    logged "${make[@]}" all
    logged "${make[@]}" "${@:2}"
}

# does_the_main_job TARN [FUNCTION COMMAND...]: that copy of tarn runs, records, reports and tunes
# the command, in which the function allocates.
does_the_main_job() {
    local tarn=$1 function=${2:-load_weights} command=("${@:3}")
    ((${#command[@]})) || command=("$BIN/on_cue")
    rm -rf rec
    "$tarn" run --stats stats.json -- "${command[@]}" <<<20 >ran 2>said
    assert_routed stats.json 20
    "$tarn" record -o rec -- "${command[@]}" <<<20 >recorded
    "$tarn" report rec --format json >report.json
    assert_site report.json "$function"
    "$tarn" tune rec -o plan
    "$tarn" run --plan plan --stats stats.json -- "${command[@]}" <<<20 >planned 2>>said
    assert_json stats.json '.gets >= 20 and .growths == 0 and .spills == 0'
    assert_same_file ran recorded
    assert_same_file ran planned
    assert_equal "$(grep '^tarn: ' said)" ''
}

# inspects TARN: that copy of tarn accounts for a process that it runs.
inspects() {
    hold everything "$1" run --
    "$1" inspect "$PID" --format json >inspect.json
    stop_started
    assert_json inspect.json '.processes[0].tarn == "run" and .account.kinds.buffers > 0'
}

# serves TARN: that copy of tarn answers over HTTP, and its rules and dashboard are installed.
serves() {
    ls "$(dirname "$1")"/../share/tarn/monitoring/{alerts.yml,dashboard.json}
    start_serving "$1" serve "$TOP/tests/samples/readings-version-1"
    fetch / >page || true
    stop_started
    grep -q '<!doctype html>' page
}

# needs_only_old_glibc FILE
needs_only_old_glibc() {
    local needs
    needs=$(readelf --dynamic --version-info --wide "$1" | grep -v ' Index: ') # not what it defines
    assert_contains "$needs" 'Name: GLIBC_2.'
    assert_equal "$(grep NEEDED <<<"$needs" | grep -vE '\[(lib(c|dl|pthread)\.so|ld-linux)')" ''
    assert_equal "$(grep -oE 'Name: \S+' <<<"$needs" |
        grep -vE ' GLIBC_2\.([0-9]|1[0-9]|2[0-8])(\.[0-9]+)?$')" ''
}

# passes BUILD SUITE...: those suites of tests/run pass, with no skip, against another build.
passes() {
    logged env TARN_BUILD="$1" "$TOP/tests/run" --full "${@:2}"
}

# Victims in C that neither exec nor count their threads, which an emulator would upset.
EVERYDAY_VICTIMS=('allocate malloc' 'allocate valloc' 'allocate pvalloc' calloc_recycled
    large_alignments realloc_across 'random_traffic 500' handover fork_handlers
    'small_stack thread 128' 'last_owner readonly')

# everyday_victims_behave FOLDER: they run and are recorded, from the workspace and as spills.
everyday_victims_behave() {
    local victim words
    for victim in "${EVERYDAY_VICTIMS[@]}"; do
        read -ra words <<<"$victim"
        behaves --ways 'run record' "$1/${words[0]}" "${words[@]:1}"
        TARN_LIMIT=0 behaves --ways run --counters '.spills == .gets' \
            "$1/${words[0]}" "${words[@]:1}"
    done
}
