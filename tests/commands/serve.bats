#!/usr/bin/env bats
# tarn serve. tests/full/prometheus.bats has Prometheus and pprof read it.
# shellcheck disable=SC2154,SC2016  # helper.bash and bats set these; awk has variables of its own.
# shellcheck disable=SC2030,SC2031  # Each test has its own processes.

load ../helper
load ../cgroup
load running

setup() {
    enter_test_folder
    need_ipc_namespace
}

teardown() {
    stop_started
    remove_group
}

serve() {
    start_serving "${BESIDE[@]}" "$TARN" serve "$@"
}

# mebibytes PATTERN: the sum of the samples in the file "metrics" that match, rounded.
mebibytes() {
    grep -E "^tarn_$1" metrics | awk '{ sum += $NF } END { printf "%.0f\n", sum / 1048576 }'
}

client() {
    need python3
    bounded python3 "$TOP/tests/commands/clients.py" "$1" "$URL"
}

@test "the metrics have a container's account, limit and counters, also from a sidecar" {
    need_container $((256 * MiB))
    hold idle "${BESIDE[@]}" "${CONTAINED[@]}" "$TARN" run --decay never --
    start_serving "${BESIDE[@]}" unshare --cgroup --mount sh -c \
        'umount -R /sys/fs/cgroup && exec "$0" serve "$@"' "$TARN"
    fetch /metrics >metrics
    assert_equal "$(mebibytes cgroup_limit_bytes)" 256
    assert_equal "$(mebibytes 'account_bytes.*"idle"')" 24
    assert_equal "$(mebibytes 'account_bytes.*"mappings"')" 24
    (($(mebibytes account_bytes) - $(mebibytes cgroup_charge_bytes) <= 1))
    (($(mebibytes memory_used_bytes) >= 48 && $(mebibytes cgroup_headroom_bytes) <= 256 - 48))
    grep -q "^tarn_gets_total{pid=\"$PID\",.*} 2$" metrics
    grep -q '^tarn_cgroup_oom_kills_total{.*} 0$' metrics
}

@test "a process with only small blocks is watched too" {
    hold thread "${BESIDE[@]}" "$TARN" run --
    serve
    fetch /metrics >metrics
    (($(mebibytes "resident_bytes.pid=.$PID") >= 100 && $(mebibytes 'account_bytes.*small_blocks') >= 100))
}

@test "with no process under tarn it covers its own container" {
    limited_group $((256 * MiB))
    hold hidden
    start_serving "${BESIDE[@]}" sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP" "$TARN" serve
    fetch /metrics >metrics
    (($(mebibytes 'account_bytes.*"mappings"') >= 70 && $(mebibytes memory_used_bytes) >= 70))
    fetch / | grep -q 'anonymous mappings'
    run -22 fetch /debug/pprof/heap
    assert_contains "$output" 'no process is recording'
}

@test "the rules, the dashboard and the manual name only metrics that exist" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    serve
    fetch /metrics | sed -n 's/^# TYPE \([^ ]*\) .*/\1/p' | sort >served
    grep -ohE '\btarn_[a-z_]+' "$TOP"/packaging/monitoring/* <(sed -n '/^## Metrics/,/^## The/p' "$TOP/docs/outputs.md") | sort -u >used
    (($(wc -l <used) > 10))
    assert_equal "$(comm -13 served used)" ''
}

@test "the profile has only the processes that run, and the report all" {
    hold idle "${BESIDE[@]}" "$TARN" record -o other --
    hold hidden "${BESIDE[@]}" "$TARN" record -o rec -- \
        sh -c '(unset THEN_WAIT; "$0" everything); exec "$0" "$1"'
    serve rec
    fetch /debug/pprof/heap | gunzip >profile
    grep -aq dense_buffer profile
    run -1 grep -aE 'kilobyte_blocks|used_twice' profile
    fetch / | grep -q kilobyte_blocks
}

@test "a recording that is missing or damaged gets an error, and the server goes on" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    serve rec
    grep -q 'rec does not exist yet' serve.log
    run -22 fetch /
    assert_contains "$output" 'cannot read the recording rec'
    mkdir rec
    head -c 5000 /dev/urandom >rec/1.tarn
    run -22 fetch /debug/pprof/heap
    assert_contains "$output" 'not a tarn recording'
    cp "$TOP/tests/samples/version-3.tarn" rec/1.tarn
    wait_until fetch / -o page
    grep -q '<!doctype html>' page
}

@test "an answer that hangs holds up no other, and one that is killed says so" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    mkdir rec
    bounded "$TARN" record -o rec -- "$BIN/on_cue" <<<1000000
    serve rec
    fetch / >page 3>&- &
    local asking=$!
    local child
    wait_until pgrep -P "$SERVER"
    child=$(pgrep -P "$SERVER")
    kill -STOP "$child"
    fetch /metrics | grep -q '^tarn_gets_total'
    # Those who gave up waiting leave room: this one times out too, and gets no refusal.
    client leaving
    run -28 fetch / --max-time 0.3
    kill -KILL "$child"
    wait "$asking" || true
    assert_contains "$(<page)" 'ended by a signal'
}

@test "malformed and oversized requests are refused, and nothing is left of any client" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    serve
    client malformed
    client crowd
    client leaving
    # The listener stays, and a result for each job.
    wait_until bash -c '(($(find "/proc/$0/fd" -lname "socket:*" -o -lname "/memfd:*" | wc -l) <= 5))' "$SERVER"
    kill "$SERVER"
    wait "$SERVER"
}

@test "a request that stalls or drips is cut off" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    serve
    client dripping
}

@test "it listens on loopback unless told otherwise, and refuses a bad address" {
    run -2 "$TARN" serve --listen 8276
    assert_message "$output" '"8276" is not HOST:PORT'
    run -2 "$TARN" serve --listen :8276
    serve
    run -1 "$TARN" serve --listen "${URL#http://}"
    assert_message "$output" 'cannot listen on .*: Address already in use'
    need ip
    run -124 unshare --net sh -c 'ip link set lo up && exec timeout 0.5 "$0" serve' "$TARN"
    assert_message "$output" 'listening on http://127.0.0.1:8276/'
}

@test "on loopback, a web page's own name for it is refused" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    serve
    local host
    for host in example.org example.org:8276 localhost.example.org 127.0.0.1.example.org; do
        run -22 fetch /metrics -H "Host: $host"
        assert_contains "$output" 'the Host must be'
    done
    for host in localhost LOCALHOST:9000 127.0.0.1 '[::1]:8276'; do
        fetch /metrics -H "Host: $host" -o metrics
    done
    need ip
    bounded "${BESIDE[@]}" unshare --net sh -c 'ip link set lo up; "$0" serve --listen 0.0.0.0:8276 &
        curl -fsS --noproxy "*" --retry 20 --retry-connrefused -H "Host: pod.example.org" \
            127.0.0.1:8276/metrics -o metrics; status=$?; kill $!; exit $status' "$TARN"
}

@test "inspect and the profile name the lines while tarn record --pid runs" {
    need python3
    "${BESIDE[@]}" "$TARN" run python3 -B "$TOP/tests/commands/running.py" leak 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until test -s cycles
    serve
    "${BESIDE[@]}" "$TARN" record --pid "$PID" -o rec 2>rec.log 3>&- &
    local recorder=$!
    STARTED+=("$recorder")
    names_leak() {
        "${BESIDE[@]}" "$TARN" inspect "$PID" >now && grep -q 'Python objects .*running.py' now
    }
    wait_until names_leak
    grep -qE "^ +$PID .* record " now
    fetch /debug/pprof/heap | gunzip >profile
    grep -aq running.py profile
    grep -aq 'before the recording' profile
    kill "$recorder"
    wait "$recorder"
    "${BESIDE[@]}" "$TARN" inspect "$PID" | grep -qE "^ +$PID .* run "
}

@test "a process that makes a second page of counters has one series" {
    need python3
    "${BESIDE[@]}" "$TARN" run python3 -c 'import ctypes, time
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
held = b"x" * (8 << 20)
ctypes.memmove(libc.shmat(libc.shmget(0, 3989, 0o600), None, 0), b"tarnliv1", 8)
open("ready", "w").close()
time.sleep(600)' 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until test -e ready
    serve
    assert_equal "$(fetch /metrics | grep -c "^tarn_gets_total{pid=\"$PID\"")" 1
}

@test "a cgroup of version 2 is read, with its pressure and a limit above it" {
    hold idle "${BESIDE[@]}" "$TARN" run --
    # Names that differ only after a long start must stay apart, so none is cut.
    local app
    app=$(printf 'a%.0s' {1..255})
    mkdir -p "v2/pod/$app"
    echo "1 1 0:1 / $PWD/v2 rw - cgroup2 cgroup2 rw" >mountinfo
    echo "0::/pod/$app" >cgroup
    (
        cd v2/pod
        echo $((512 * MiB)) >memory.max
        echo $((400 * MiB)) >memory.current
        cd "$app"
        echo "$PID" >cgroup.procs
        echo max >memory.max
        echo $((300 * MiB)) >memory.current
        printf 'anon %d\nfile %d\nshmem %d\n' $((200 * MiB)) $((100 * MiB)) $((10 * MiB)) >memory.stat
        printf 'oom 9\noom_kill 2\noom_group_kill 0\n' >memory.events
        printf '%s avg10=0.00 avg60=0.00 avg300=0.00 total=%d\n' some 2500000 full 1000 >memory.pressure
    )
    "${BESIDE[@]}" unshare --mount sh -c 'mount --bind cgroup "/proc/$1/cgroup" &&
        mount --bind mountinfo /proc/$$/mountinfo && exec "$0" top --format prometheus' \
        "$TARN" "$PID" >metrics
    assert_equal "$(mebibytes cgroup_limit_bytes) $(mebibytes cgroup_headroom_bytes)" '512 112'
    assert_equal "$(mebibytes memory_used_bytes)" 210
    grep -qx "tarn_cgroup_oom_kills_total{cgroup=\"/pod/$app\"} 2" metrics
    grep -qx "tarn_cgroup_pressure_seconds_total{cgroup=\"/pod/$app\",stall=\"some\"} 2.500000" metrics
}
