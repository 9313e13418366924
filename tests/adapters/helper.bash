# What the suites of the PyTorch, NumPy and Python adapters share, here and in tests/full/.
# shellcheck disable=SC2154  # tests/helper.bash sets the units.

PROGRAMS=$TOP/tests/adapters

# recorded COMMAND...: leaves its output in `out`, and the report in report.json.
recorded() {
    rm -rf rec
    bounded "$TARN" record -o rec -- "$@" >out
    "$TARN" report rec --format json >report.json
}

# assert_adapter FILE NAME true|false PATTERN: every process has this note.
assert_adapter() {
    assert_json "$1" "all(.processes[]; any(.adapters[];
        .name == \"$2\" and .active == $3 and (.note | test(\"$4\"))))" ||
        fail "$(jq -c '.processes[].adapters' "$1")"
}

# assert_types FILE NAME...: the report has each of these types.
assert_types() {
    assert_equal "$(jq -c '$ARGS.positional - [.types[].name]' "$1" --args "${@:2}")" '[]'
}

# assert_listed_types: the types in report.json are exactly those that `out` lists, one a line.
assert_listed_types() {
    [[ -s out ]] || fail "the program listed no types"
    sort -u out >listed
    jq -r '.types[] | select(.kind != "bytes") | .name' report.json | sort >found
    assert_same_file listed found
}

# check_python_frames INTERPRETER
check_python_frames() {
    recorded "$1" "$PROGRAMS/python/frames.py"
    assert_adapter report.json python true '^CPython 3'
    assert_json out 'length > 60'
    assert_equal "$(jq -c --slurpfile expected out '
        (.sites | map({key: (.requested_bytes | tostring), value: .frames}) | from_entries) as $by_size
        | $expected[0][]
        | .found = [$by_size[.size | tostring][]? | select(.language == "python")
            | [.function, .file, .line]]
        | select(.found != .frames)' report.json | head -n 1)" ''

    # libc's frames stand between the callback and its caller, and the interpreter's do not.
    assert_json report.json 'any(.sites[] | [.frames[] | if .language == "python" then .function
            else .module // "?" | sub(".*/"; "") | sub("[.-].*"; "") end] | join(" ");
        test(" allocate compare (_ctypes |libffi |[?] )+(libc )+(_ctypes |libffi )+through_qsort <module>( |$)"))'

    behaves --unlimited "$1" "$PROGRAMS/python/daemons.py"
    assert_json record/counters.json 'any(.sites[].frames[]; .function == "in_child")'
}

# check_numpy_types INTERPRETER
check_numpy_types() {
    recorded "$1" "$PROGRAMS/numpy/arrays.py"
    assert_adapter report.json numpy true _multiarray_umath
    assert_listed_types
}

# check_torch_types INTERPRETER
check_torch_types() {
    recorded "$1" "$PROGRAMS/torch/tensors.py"
    assert_adapter report.json torch true libtorch_cpu
    assert_listed_types
}

# assert_objects [KIND...]: in these kinds of domain, each line that `out` lists owns its bytes.
# A line has about 1,000 samples, so the margin is five standard deviations.
assert_objects() {
    assert_json out 'length > 0'
    (($#)) || set -- python_objects small_blocks
    assert_equal "$(jq -c --slurpfile expected out '. as $report
        | $expected[][] as $line | $ARGS.positional[] as $kind
        | [$report.domains[] | select(.kind == $kind) | .sites[]
            | select(first(.frames[] | select(.language == "python"))
                | .function == $line.function and .line == $line.line)
            | .live_bytes] | (add // 0)
        | select((. - $line[$kind] | fabs) > 0.16 * $line[$kind] + 300000)
        | [$line.function, $kind, "expected", $line[$kind], "found", .]' report.json --args "$@")" ''
}

# record_objects ALLOCATOR INTERPRETER [STEP...]: see python/objects.py.
record_objects() {
    echo "objects: $*"
    TARN_SAMPLE=16K recorded "$2" "$PROGRAMS/python/objects.py" "$1" "${@:3}"
}

# check_python_objects INTERPRETER [ALLOCATOR]: with the allocator that it has by default.
check_python_objects() {
    record_objects "${2:-pymalloc}" "$1"
    assert_objects
}

# check_objects_with_tracemalloc INTERPRETER [ALLOCATOR]
check_objects_with_tracemalloc() {
    # Its own records are small blocks of the same lines.
    record_objects "${2:-pymalloc}" "$1" start
    assert_objects python_objects
    PYTHONTRACEMALLOC=1 record_objects "${2:-pymalloc}" "$1" stop start stop fork thread
    assert_objects
}

# check_python_restarts INTERPRETER [ALLOCATOR]: its library is opened, and started three times.
check_python_restarts() {
    local library home allocator=${2:-pymalloc}
    home=$("$1" -c 'import sys; print(sys.base_prefix)')
    library=$home/lib/libpython$("$1" -c 'import sysconfig as s; print(s.get_config_var("LDVERSION"))').so
    need_file "$library"
    cc "$PROGRAMS/python/embedder.c" -o embedder -ldl
    local churn='[str(number) for number in range(100_000)]'
    PYTHONHOME=$home TARN_SAMPLE=16K recorded ./embedder "$library" "$churn" "$churn" \
        "import runpy, sys; sys.argv[1:] = ['$allocator']; runpy.run_path('$PROGRAMS/python/objects.py')"
    assert_objects
}

# check_delicate_moments INTERPRETER: nearly every object is a sample.
check_delicate_moments() {
    MALLOC_MMAP_THRESHOLD_=100000 TARN_THRESHOLD=1M TARN_SAMPLE=128 \
        behaves --ways 'plain record' --routed 0 "$1" -S "$PROGRAMS/python/delicate.py"
    assert_json record/counters.json 'any(.domains[] | select(.kind == "python_objects") | .sites[].frames[];
        .function // "" | endswith("__del__"))'
}

# check_pymalloc_level INTERPRETER
check_pymalloc_level() {
    local used idle own_used own_free own_unused
    cc -shared -fPIC -D_GNU_SOURCE -I"$TOP/preload" -I"$TOP/src" -o level.so \
        "$PROGRAMS/python/level.c" "$TOP/preload/adapters/pymalloc.c"
    LD_PRELOAD=$PWD/level.so "$1" "$PROGRAMS/python/level.py" >out 2>figures
    read -r used idle <out
    own_used=$(grep '^# bytes in allocated blocks' figures | tr -dc 0-9)
    own_free=$(grep '^# bytes in available blocks' figures | tr -dc 0-9)
    own_unused=$(grep 'unused pools' figures | cut -d= -f2 | tr -dc 0-9)
    echo "used $used of $own_used, idle $idle of $own_free in blocks and $own_unused in pools"
    ((own_used > 10 * MiB && used > own_used - 4 * KiB && used < own_used + 4 * KiB))
    # Pools that were never used are not idle, and the headers and ends of the others are.
    ((idle > own_free + own_unused - MiB && idle < own_free + own_unused + MiB))
}

# check_array_owners INTERPRETER: the account has big and small arrays once, with their types.
check_array_owners() {
    TARN_SAMPLE=32K recorded "$1" "$PROGRAMS/numpy/kept.py"
    local owners
    owners=$(jq -c '[.account.owners[] | select(.type | strings | test("^(f32.2000,3000|f64.100,100|i64.32,16).$"))
        | [.type, .site.line, .estimated,
            if .estimated then (.bytes / 33554432 - 1 | fabs) < 0.16 else .requested_bytes / 1000 | floor end]]
        | sort' report.json)
    assert_equal "$owners" \
        '[["f32[2000,3000]",7,false,24000],["f64[100,100]",8,false,80],["i64[32,16]",11,true,true]]'
}
