#!/usr/bin/env bats
# tarn inspect, on programs whose memory is known: see victims/commands/composition.c.
# shellcheck disable=SC2154,SC2016  # helper.bash and bats set these; jq has variables of its own.

load ../helper
load ../cgroup
load running

teardown() {
    stop_started
    remove_group
}

DEFINITIONS='
def MiB: 1048576;
def owners(kind; name): [.account.owners[] | select(.kind == kind and (.name + .group | contains(name)))];
def is(kind; name; size): owners(kind; name) |
    ((map(.bytes) | add // 0) - size * MiB | fabs) <= (map(.error_bytes) | add) + MiB / 2;
def near(kind; name; size): (owners(kind; name) | map(.bytes) | add // 0) - size * MiB | fabs < 2 * MiB;
def adds_up: .account | .total_bytes == .unexplained_bytes + (.owners | map(.bytes) | add);
def explained: adds_up and .account.unexplained_bytes < .account.total_bytes / 50;'

# holds FILTER...: each is true of now.json.
holds() {
    local filter
    [[ -s now.json ]]
    for filter; do
        jq -e "$DEFINITIONS $filter" now.json >/dev/null || fail "not true: $filter" \
            "$(jq -c 'del(.account.owners), (.account.owners[:12][] | del(.site))' now.json)"
    done
}

look() {
    bounded "$TARN" inspect --format json -o now.json "$@"
}

@test "without tarn it gives what the kernel knows, and says what tarn would add" {
    hold everything
    look "$PID"
    holds explained '.account.scope == "processes" and .processes[0].tarn == "none"' \
        ".account.total_bytes / $(awk '/^Pss:/ { print $2 * 1024 }' "/proc/$PID/smaps_rollup") - 1 | fabs < 0.01" \
        'is("files"; "model.safetensors"; 20)' 'is("stacks"; ""; 5)' 'is("shared_memory"; ""; 12)' \
        'near("small_blocks"; "heap"; 125)' 'near("mappings"; "anonymous"; 108)' \
        'all(.account.owners[]; .site == null)'
    run -0 "$TARN" inspect "$PID"
    assert_contains "$output" 'the PSS of 1 process'
    assert_contains "$output" 'tarn run -- COMMAND would tell'
}

@test "under tarn run it tells buffers from idle memory" {
    hold idle "$TARN" run --decay never --
    look "$PID"
    holds explained '.processes[0] | .tarn == "run" and .counters.gets == 2' \
        'near("idle"; "workspace"; 24)' 'near("buffers"; ""; 0)' 'near("mappings"; ""; 24)'
    hold everything "$TARN" run --
    look "$PID"
    holds explained 'near("buffers"; ""; 56)' 'near("idle"; ""; 0)'
}

@test "where untouched pages could be live or idle, the split says how far it can be off" {
    hold sparse "$TARN" run --decay never --
    look "$PID"
    holds explained 'is("buffers"; ""; 16)' 'is("idle"; ""; 24)' 'owners("idle"; "")[0].estimated'
}

@test "workers' copies are measured under tarn, and an estimate without" {
    hold workers "$TARN" run --
    look "$PID"
    holds explained '.account.process_count == 4' 'near("copied"; "buffers"; 60)' 'near("buffers"; ""; 110)' \
        ".notes[0] | startswith(\"tarn record --pid $PID \")"
    hold workers
    look "$PID"
    holds explained 'near("copied"; ""; 60)' 'owners("copied"; "") | all(.estimated)'
}

@test "while it records it names the sites, also the parent's of a worker's copies" {
    hold workers "$TARN" record -o rec --
    look "$(pgrep -P "$PID")"
    holds explained 'is("buffers"; "read_by_workers"; 60)' 'is("copied"; "rewritten_by_workers"; 60)' \
        'is("buffers"; "own_to_a_worker"; 30)' 'all(.processes[]; .tarn == "record")' \
        'owners("buffers"; "read_by_workers")[0].site.name == "read_by_workers"'
    run -0 "$TARN" inspect "$PID"
    [[ $output =~ 60.0\ MiB\ +buffers\ +read_by_workers ]] || fail "$output"

    # What a paused recording last knew may have been freed since.
    "$TARN" stop rec
    look "$PID"
    holds explained 'all(.account.owners[]; .site == null)' 'near("buffers"; ""; 110)'
}

@test "a PID stands for its descendants and no others, and several add up" {
    hold holes
    local first=$PID
    hold hidden
    look "$first"
    holds "[.processes[].pid] == [$first]"
    look "$first" "$PID" "$first"
    holds explained '.account.process_count == 2'
}

@test "a container has the kernel's total, its limit, its headroom and its kills" {
    limited_group $((160 * MiB))
    run -137 bounded sh -c 'echo $$ >"$0/cgroup.procs" && exec "$1" everything' "$GROUP" "$BIN/composition"
    hold hidden
    local filters=(explained '.account | .scope == "container" and .limit_bytes == 160 * MiB'
        '.cgroups[0] | .oom_kills == 1 and .limit_bytes == 160 * MiB'
        '.cgroups[0].headroom_bytes / MiB | . > 65 and . < 90' 'near("mappings"; ""; 70)')
    look "$PID"
    holds "${filters[@]}"
    bounded sh -c 'echo $$ >"$0/cgroup.procs" && exec "$1" inspect --format json' "$GROUP" "$TARN" >now.json
    holds "${filters[@]}"
    run -0 "$TARN" inspect "$PID"
    [[ $output =~ Limit\ +160\ MiB,\ with\ .*headroom.*OOM\ kills\ 1\ since ]] || fail "$output"
}

@test "near the limit it touches no process's pages" {
    need strace
    limited_group $((100 * MiB))
    hold hidden
    local used
    used=$("$TARN" inspect "$PID" --format json | jq '.account.total_bytes - .account.kinds.page_cache')
    echo $((used + MiB)) >"$GROUP/$LIMIT"
    bounded strace -e trace=openat -o calls "$TARN" inspect "$PID" --format json >now.json
    holds adds_up '.near_limit and .account.total_bytes > 70 * MiB and (.processes | length) == 1' \
        '.notes[0] | contains("near the limit")'
    run -1 grep -E 'smaps|pagemap|/mem"' calls
}

@test "inside a container it leaves the sites out rather than use up the headroom" {
    limited_group $((512 * MiB))
    hold everything "$TARN" record -o rec --sample 256 --
    local used
    used=$("$TARN" inspect "$PID" --format json | jq '.account.total_bytes - .account.kinds.page_cache')
    echo $((used + 24 * MiB)) >"$GROUP/$LIMIT"
    bounded sh -c 'echo $$ >"$0/cgroup.procs" && exec "$1" inspect --format json' "$GROUP" "$TARN" >now.json
    holds explained '.notes[0] | contains("too little headroom")' 'near("buffers"; ""; 56)'
    kill -0 "$PID"
}

# The recording, the program and the cgroup are all where only the container's own mounts show them.
in_container() {
    need_container $((512 * MiB))
    # shellcheck disable=SC2086  # a list of words
    hold "$1" unshare --pid --fork --mount-proc --ipc "${CONTAINED[@]}" \
        bash -c 'cp "${@: -2:1}" inside/app && exec "${@:1:$#-2}" inside/app "${@: -1}"' - "$TARN" $2 --
    PID=$(pgrep -P "$PID")
}

@test "from the host it reads a container's counters and its recording" {
    in_container idle 'run --decay never'
    look "$PID"
    holds explained '.processes[0].counters.gets == 2' 'near("idle"; "workspace"; 24)'
    stop_started
    remove_group
    in_container workers 'record -o inside/rec'
    look "$PID"
    holds explained 'is("buffers"; "read_by_workers"; 60)' 'is("copied"; "rewritten_by_workers"; 60)' \
        '.cgroups[0].limit_bytes == 512 * MiB'
}

@test "a debug container that shares only the pids finds the cgroup too" {
    in_container workers 'record -o inside/rec'
    bounded nsenter --target "$PID" --pid unshare --fork --mount-proc --ipc --cgroup sh -c \
        'umount -R /sys/fs/cgroup && exec "$0" inspect 1 --format json' "$TARN" >now.json
    holds explained 'is("buffers"; "read_by_workers"; 60)' '.cgroups[0].limit_bytes == 512 * MiB'
}

@test "a FIFO or a plain file in place of a container's cgroup is not read" {
    in_container idle run
    local maker
    for maker in 'mkfifo cgroup.procs' 'echo 1 >cgroup.procs'; do
        nsenter --target "$PID" --mount sh -c 'mount -t tmpfs none "$0" && cd "$0" && eval "$1" &&
            echo 4096 | tee memory.current >memory.usage_in_bytes' "$PWD/inside/cgroup" "$maker"
        bounded nsenter --target "$PID" --pid unshare --fork --mount-proc --ipc --cgroup sh -c \
            'umount -R /sys/fs/cgroup && exec "$0" inspect 1 --format json' "$TARN" >now.json
        holds '.cgroups == [] and .account.total_bytes > 24 * MiB'
    done
}

@test "it says why a process cannot be read" {
    run -2 "$TARN" inspect rec
    assert_message "$output" '"rec" is not a process id'
    run -1 "$TARN" inspect 99999999
    assert_message "$output" 'there is no process 99999999'
    hold everything
    run -1 "$TARN" inspect "$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf %f)"
    assert_message "$output" "is a thread .*$PID"
    need setpriv
    ((EUID == 0)) || skip "needs root"
    run -1 setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/5 inspect "$PID" 5<"$TARN"
    assert_message "$output" "no permission to read process $PID"
}

@test "a command's name stays text in every format" {
    hold idle bash -c 'exec -a "$0" "$@"' $'</script>\e[31m\xff'
    [[ $("$TARN" inspect "$PID") != *$'\e'* ]]
    "$TARN" inspect "$PID" --format html -o now.html
    assert_equal "$(grep -c '</script>' now.html)" 2
    look "$PID"
    holds '.processes[0].command | startswith("</script>")'
}
