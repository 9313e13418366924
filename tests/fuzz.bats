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

@test "any readings, history and names give an account that adds up" {
    fuzz folder
}

@test "any files in /proc and a cgroup, and any mapped weights, give a reading in order" {
    fuzz proc
}

@test "any request gets an HTTP answer or none" {
    fuzz http
}

@test "any messages to the store of --share get answers, and only sealed copies" {
    fuzz share
}
