# Programs that keep running while a test looks at them.
# shellcheck disable=SC2154,SC2016  # helper.bash sets these; an inner shell expands its own words.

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

# Sets the array APART to a prefix that gives a command namespaces of its own, as a container has.
need_namespaces() {
    APART=(unshare --pid --fork --kill-child --mount-proc --ipc --cgroup)
    "${APART[@]}" true 2>/dev/null || skip "needs the right to make namespaces"
}
