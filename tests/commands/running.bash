# Programs that keep running while a test looks at them.
# shellcheck disable=SC2154,SC2016,SC2034  # helper.bash sets these; an inner shell expands its own words.

STARTED=()

# hold SCENE [PREFIX...]: starts that scene of victims/commands/composition.c, which then waits.
# PID becomes that of the prefix. With a GROUP, it runs in there.
hold() {
    rm -f ready
    THEN_WAIT=$PWD/ready sh -c '[ -z "$0" ] || echo $$ >"$0/cgroup.procs"; exec "$@"' "${GROUP:-}" \
        "${@:2}" "$BIN/composition" "$1" >/dev/null 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until test -e ready
}

# family PID: it and its descendants, the youngest first.
family() {
    local child
    for child in $(pgrep -P "$1"); do family "$child"; done
    echo "$1"
}

stop_started() {
    local pid
    for pid in "${STARTED[@]}"; do
        # shellcheck disable=SC2046  # a list of words
        kill -KILL $(family "$pid") 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    STARTED=()
}

# limited_group BYTES
limited_group() {
    make_group
    echo "$1" >"$GROUP/$LIMIT"
}

# need_container BYTES: makes GROUP, and sets the array CONTAINED to a prefix for a command in there.
# As in a container, it sees no other cgroup, and has a folder ("inside") that nobody else sees.
need_container() {
    unshare --pid --fork --mount-proc --ipc --cgroup true 2>/dev/null ||
        skip "needs the right to make namespaces"
    limited_group "$1"
    mkdir -p inside
    local type='cgroup -o memory'
    [[ $LIMIT != memory.max ]] || type=cgroup2
    CONTAINED=(unshare --mount --cgroup sh -c 'mount -t tmpfs none inside && mkdir inside/cgroup &&
        umount -R /sys/fs/cgroup && mount -t $0 none inside/cgroup && exec "$@"' "$type")
}

# Sets the array BESIDE to a prefix for commands that see each other's counters, and no other test's.
need_ipc_namespace() {
    unshare --ipc true 2>/dev/null || skip "needs the right to make namespaces"
    unshare --ipc sleep infinity 3>&- &
    STARTED+=("$!")
    BESIDE=(nsenter --target "$!" --ipc)
    wait_until grep -q sleep "/proc/$!/comm"
}

# start_serving COMMAND...: runs that tarn serve on a free port, and sets URL and SERVER, its pid.
start_serving() {
    need curl
    : >serve.log
    "$@" --listen 127.0.0.1:0 2>serve.log 3>&- &
    SERVER=$!
    STARTED+=("$SERVER")
    wait_until grep -q 'listening on' serve.log
    URL=$(sed -n 's|.*listening on \(.*\)/$|\1|p' serve.log)
}

# fetch PATH [OPTION...]
fetch() {
    curl --silent --show-error --noproxy '*' --fail-with-body --path-as-is --max-time "$DEADLINE" \
        "${@:2}" "$URL$1"
}
