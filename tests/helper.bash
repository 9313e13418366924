# Shared by every bats suite: paths, skips, assertions, and the comparison of a program with and
# without tarn. TARN_BUILD names the build directory and TARN_RUNTIMES the installed runtimes.
# shellcheck disable=SC2034  # The paths are for the suites.

bats_require_minimum_version 1.5.0

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(realpath -m "${TARN_BUILD:-$TOP/build}")
TARN=$BUILD/tarn
PRELOAD=$BUILD/libtarn-preload.so
BIN=$BUILD/tests/bin
RUNTIMES=${TARN_RUNTIMES:-${XDG_CACHE_HOME:-$HOME/.cache}/tarn/runtimes}

KiB=1024
MiB=$((1024 * KiB))
GiB=$((1024 * MiB))

# A threshold above the 71 KiB that libstdc++ allocates as it loads, and never frees.
ABOVE_LIBSTDCXX=80K

# Seconds after which a program counts as hung. A suite of long programs raises it.
DEADLINE=60

# A suite with a setup of its own calls this first.
enter_test_folder() {
    # The settings of whoever runs the tests must not reach the programs under test.
    local name
    for name in "${!TARN_@}"; do
        [[ $name == TARN_BUILD || $name == TARN_RUNTIMES ]] || unset "$name"
    done
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    enter_test_folder
}

## Skips

# need COMMAND...
need() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "needs $name"
    done
}

# need_file PATH...
need_file() {
    local path
    for path; do
        [[ -e $path ]] || skip "needs $path"
    done
}

# need_library SONAME: sets LIBRARY to its path.
need_library() {
    LIBRARY=$(PATH=$PATH:/sbin ldconfig -p | awk -v name="$1" '$1 == name && !seen++ { print $NF }')
    [[ -n $LIBRARY ]] || skip "needs $1"
}

# need_python RUNTIME [MODULE...]: sets PYTHON to the interpreter of that runtime.
need_python() {
    PYTHON=$RUNTIMES/$1/bin/python
    [[ -x $PYTHON ]] || skip "needs the $1 runtime in $RUNTIMES"
    local module
    for module in "${@:2}"; do
        "$PYTHON" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' \
            "$module" || skip "needs $module in the $1 runtime"
    done
}

# need_case NAME: sets the array COMMAND to that of a case of the matrix of real runtimes.
need_case() {
    local environment cases=$TOP/tests/models/matrix/cases.py
    need python3
    for environment in $(python3 "$cases" | jq -r ".[\"$1\"].environments[]"); do
        need_python "$environment"
    done
    python3 "$cases" "$1" >words
    mapfile -t COMMAND <words
}

# Sets the array UNSHARE to a prefix that runs a command with mounts of its own.
need_mount_namespace() {
    UNSHARE=(unshare --mount)
    ((EUID == 0)) || UNSHARE+=(--map-root-user)
    "${UNSHARE[@]}" true 2>/dev/null || skip "needs a private mount namespace"
}

## Assertions

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "actual:   $1"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_same_file EXPECTED ACTUAL
assert_same_file() {
    [[ -e $1 && -e $2 && ! -s $1 && ! -s $2 ]] || diff -u "$1" "$2"
}

# assert_message TEXT PATTERN: TEXT is one line of tarn's, and matches the extended regex.
assert_message() {
    [[ $1 == 'tarn: '* && $1 != *$'\n'* && $1 =~ $2 ]] ||
        fail "expected one line from tarn that matches: $2" "actual: $1"
}

# assert_json FILE FILTER: the jq filter is true of the file.
assert_json() {
    # jq 1.6 takes an empty file for a success.
    [[ -s $1 ]] || fail "$1 is missing or empty" || return
    jq -e "$2" "$1" >/dev/null ||
        fail "not true of $1: $2" "$(jq -c 'with_entries(select(.value | scalars))' "$1")"
}

ROUTES_ADD_UP='.gets == .pool_hits + .workspace_hits + .growths + .spills'

# assert_routed FILE [LEAST]: at least so many buffers (1) were routed, and the routes add up.
assert_routed() {
    assert_json "$1" ".gets >= ${2:-1} and $ROUTES_ADD_UP"
}

# assert_site FILE FUNCTION: the report has a site with a frame in that function.
assert_site() {
    assert_json "$1" "any(.sites[].frames[]; .function // \"\" | startswith(\"$2\"))"
}

## Running

# views ARGUMENT...: see commands/views.py.
views() {
    need python3
    python3 -B "$TOP/tests/commands/views.py" "$@"
}

# wait_until COMMAND...: polls until it succeeds, or fails at the deadline.
wait_until() {
    local end=$((SECONDS + DEADLINE))
    until "$@"; do
        ((SECONDS < end)) || fail "never became true: $*" || return
        sleep 0.02
    done
}

# bounded COMMAND...: ends a hung command, and keeps bats's descriptors from it.
bounded() {
    timeout --kill-after 5 "$DEADLINE" "$@" 3>&- 4>&-
}

# attempt WAY COMMAND...: runs it in a new folder WAY, which then holds stdout, stderr, status and,
# under tarn, counters.json (the stats or the report). WAY starts with plain, run or record; with
# -preloaded in it, LD_PRELOAD is set to $PRELOADS (tarn alone by default) and the `tarn` command
# is not used; if it ends in -limited, the address space is limited too.
attempt() {
    local way=$1 here=$PWD/$1 prefix=()
    shift
    local preloads=LD_PRELOAD=${PRELOADS:-$PRELOAD}
    case $way in
    run-preloaded*) prefix=(env "$preloads" "TARN_STATS=$here/counters.json") ;;
    record-preloaded*) prefix=(env "$preloads" "TARN_RECORD=$here/rec") ;;
    run*) prefix=("$TARN" run --stats "$here/counters.json" --) ;;
    record*) prefix=("$TARN" record -o "$here/rec" --) ;;
    esac
    rm -rf "$here"
    mkdir "$here"
    (
        cd "$here" || exit
        [[ $way != *-limited ]] || ulimit -v 1500000
        # The pipe makes this wait for daemonised children as well. The inner shell keeps this
        # one's notice of a fatal signal out of stderr.
        # shellcheck disable=SC2016
        bounded sh -c 'exec "$@" 2>stderr' sh "${prefix[@]}" "$@" </dev/null | cat >stdout
        echo "${PIPESTATUS[0]}" >status
    )
    [[ $way != record* ]] ||
        bounded "$TARN" report "$here/rec" --format json >"$here/counters.json" ||
        fail "$way: the recording does not read" "$(<"$here/stderr")"
}

# behaves [OPTION...] COMMAND...: the command ends well and prints the same without tarn, under
# `tarn run`, under `tarn record`, and under both with limited address space; tarn routes buffers
# and is silent. Set tarn's options as variables: `TARN_DECAY=0.1 behaves ...`.
#   --ways 'WAY...'   only these ways; output is compared with that of the first
#   --unlimited       the same as --ways 'plain run record'
#   --preloads LIST   plain, then run and record through a bare LD_PRELOAD of these libraries
#   --status N        the expected exit status (0)
#   --routed N        the least number of routed buffers (1)
#   --counters FILTER a jq filter that is true of the stats and of the reports
#   --says PATTERN    tarn prints exactly one line, which matches
behaves() {
    local ways='plain run record run-limited record-limited'
    local expected=0 least=1 filter=true says='' way first counters=() PRELOADS=${PRELOADS:-}
    while [[ $1 == --* ]]; do
        case $1 in
        --unlimited) ways='plain run record' && shift && continue ;;
        --ways) ways=$2 ;;
        --preloads) PRELOADS=$2 ways='plain run-preloaded record-preloaded' ;;
        --status) expected=$2 ;;
        --routed) least=$2 ;;
        --counters) filter=$2 ;;
        --says) says=$2 ;;
        *) fail "behaves: unknown option $1" || return ;;
        esac
        shift 2
    done
    first=${ways%% *}
    echo "behaves: $*" # Shown on failure, where a test tries several commands.
    for way in $ways; do
        attempt "$way" "$@"
        [[ $(<"$way/status") == "$expected" ]] ||
            fail "$way: exit status $(<"$way/status"), not $expected" \
                "$(tail -n 20 "$way/stdout" "$way/stderr")"
        assert_same_file "$first/stdout" "$way/stdout"
        if [[ -n $says && $way != plain* ]]; then
            assert_message "$(grep '^tarn: ' "$way/stderr")" "$says"
        else
            assert_same_file "$first/stderr" "$way/stderr"
            [[ ! -s $way/stderr ]] || ! grep '^tarn: ' "$way/stderr" || fail "$way: tarn was not silent"
        fi
        [[ $way == plain* ]] || counters+=("$way/counters.json")
    done
    # jq is slow to start, so it sees the files one by one only to name the one at fault.
    filter=".gets >= $least and $ROUTES_ADD_UP and ($filter)"
    jq -es "length == ${#counters[@]} and all($filter)" "${counters[@]}" </dev/null >/dev/null && return
    for way in "${counters[@]}"; do
        assert_json "$way" "$filter"
    done
    fail "each of these must hold one JSON object: ${counters[*]}"
}
