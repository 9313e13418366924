# Real control groups for a test. They are made only beneath the test's own, and removed.
# shellcheck disable=SC2034  # LIMIT is for the suites.

# own_group PATTERN FINDMNT_OPTION...: the folder of this process's group in one hierarchy.
own_group() {
    local path mount root
    path=$(sed -En "s/^$1://p" /proc/self/cgroup)
    read -r mount root < <(findmnt -n -o TARGET,FSROOT "${@:2}") || return
    [[ -n $path ]] && echo "$mount/${path#"$root"}"
}

# Sets GROUP to a new group, and LIMIT to the name of the file that limits it.
make_group() {
    local parent
    if parent=$(own_group '[0-9]+:([^:]*,)?memory(,[^:]*)?' -t cgroup -O memory); then
        LIMIT=memory.limit_in_bytes
    elif parent=$(own_group 0: -t cgroup2) && grep -qsw memory "$parent/cgroup.subtree_control"; then
        LIMIT=memory.max
    else
        skip "needs a memory controller"
    fi
    GROUP=$(mktemp -d "$parent/tarn-test.XXXXXX" 2>/dev/null) ||
        skip "needs the right to make a control group"
}

remove_group() {
    [[ -z ${GROUP:-} ]] || wait_until find "$GROUP" -depth -type d -exec rmdir {} + 2>/dev/null
}

# contained BYTES COMMAND...: runs the command alone in a new GROUP with that limit, as in a container.
contained() {
    remove_group
    make_group
    echo "$1" >"$GROUP/$LIMIT"
    # shellcheck disable=SC2016
    bounded sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP" "${@:2}"
}

# The most that the kernel has charged GROUP.
group_peak() {
    cat "$GROUP/memory.max_usage_in_bytes" 2>/dev/null || cat "$GROUP/memory.peak"
}
