# What the suites of the PyTorch, NumPy and Python adapters share, here and in tests/full/.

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
