#!/usr/bin/env bats
# A few seconds of each fuzzer. `make fuzz` runs them for longer.

load helper

# fuzz NAME: a find is printed, since the test's folder does not last.
fuzz() {
    need clang
    run bounded "$TOP/tests/fuzz/run" "$BIN/fuzz-$1" corpus 3
    ((status == 0)) || fail "$output"
    [[ $output =~ number_of_executed_units:\ *[1-9] ]]
}

@test "any text is a plan that reads back, or one line of error" {
    fuzz plan
}

@test "any text is a size, type or option value, or one line of error" {
    fuzz values
}

@test "any bytes are a recording that adds up, or an error" {
    fuzz recording
}

@test "any text is a table of buffers, or one line of error" {
    fuzz csv
}
