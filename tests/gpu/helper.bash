# The suites of GPU memory run on simulated devices, or on the machine's own if REAL_GPU is set.
# shellcheck disable=SC2154,SC2034  # helper.bash and bats set these; the suites use the others.

load ../helper
load ../commands/running

DEADLINE=180
SOURCES=$TOP/tests/gpu

packages_of() {
    echo "$RUNTIMES/$1"/lib/python3*/site-packages
}

setup_file() {
    local packages
    packages=$(packages_of torch)
    export CUDA=$packages/nvidia/cuda_runtime
    [[ -d $CUDA ]] || return 0
    local libraries=("$CUDA/lib/libcudart.so.12" "-Wl,-rpath,$CUDA/lib" -l:libcuda.so.1)
    if [[ -z ${REAL_GPU:-} ]]; then
        export SIMULATED_GPUS=$BATS_FILE_TMPDIR/gpus
        export LD_LIBRARY_PATH=$SIMULATED_GPUS
        "$SOURCES/simulator/build" "$SIMULATED_GPUS" "$packages"
        libraries=("$SIMULATED_GPUS"/lib{cudart.so.12,cuda.so.1})
    fi
    local compile=(cc -g -O1 -D_GNU_SOURCE -pthread -I"$TOP/tests/victims" -I"$CUDA/include"
        -I"$packages/triton/backends/nvidia/include" "$SOURCES/calls.c" "${libraries[@]}")
    export CALLS=$BATS_FILE_TMPDIR/calls
    "${compile[@]}" -o "$CALLS"
    # The same program as PyTorch's allocator, in a build that reports no block.
    "${compile[@]}" -shared -fPIC -o "$BATS_FILE_TMPDIR/libc10_cuda.so"
    cc "$BATS_FILE_TMPDIR/libc10_cuda.so" -o "$CALLS-as-torch"
}

# Sets the array PROGRAM to the command of programs.py.
setup() {
    enter_test_folder
    [[ -d $CUDA ]] || skip "needs the torch runtime with CUDA in $RUNTIMES"
    need_python torch
    PROGRAM=("$PYTHON" -B "$SOURCES/programs.py")
    [[ -n ${REAL_GPU:-} ]] || PROGRAM=("$SOURCES/simulator/run" "${PROGRAM[@]}")
}

teardown() {
    stop_started
}

# record [OPTION...] COMMAND...: leaves its output in own.json, and the reports in report.*.
record() {
    rm -rf rec
    bounded "$TARN" record -o rec "$@" >own.json
    "$TARN" report rec --format json >report.json
    "$TARN" report rec >report.txt
}

# holds FILTER...: each is true of report.json.
holds() {
    local filter
    for filter; do
        # shellcheck disable=SC2016
        jq -e --slurpfile own own.json 'def MiB: 1048576; $own[0] as $own |
            def problems: [.findings[] | select(.problem)]; '"$filter" report.json >/dev/null ||
            fail "not true: $filter" "$(<own.json)" "$(<report.txt)" \
                "$(jq -c '.devices[] | del(.owners)' report.json)"
    done
}

# line_of WORDS: the place in programs.py that has this comment.
line_of() {
    echo "programs.py:$(grep -n "# the line of $1\$" "$SOURCES/programs.py" | cut -d: -f1))"
}

# agrees_with_torch DEVICES
# shellcheck disable=SC2016
agrees_with_torch() {
    holds "(.devices | length) == $1" \
        'all(.devices[]; {peak: {allocated_bytes, reserved_bytes},
                          end: (.end | {allocated_bytes, reserved_bytes})} == $own.devices[.device])' \
        'all(.devices[]; .total_bytes == (.owners | map(.bytes) | add))' \
        'all(.devices[]; .typed_bytes >= 0.95 * .requested_bytes)' \
        'all(.devices[]; .allocated_bytes * 0.95 <= ([.owners[] | select(.kind == "tensors" and
            .type != null and (.site.file | endswith(".py"))).bytes] | add))'
}

# forecast_holds ARGUMENT...: of the program that was just recorded.
forecast_holds() {
    local reserved
    reserved=$(PYTORCH_ALLOC_CONF=expandable_segments:True bounded "${PROGRAM[@]}" "$@" |
        jq '.devices[0].peak.reserved_bytes')
    holds ".devices[] | select(.device == 0) | .expandable_reserved_bytes / $reserved - 1 | fabs < 0.05"
}

# start_waiting COMMAND...: starts a program that writes "ready", and then runs on.
start_waiting() {
    "$@" >own.json 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until test -e ready
}
