#!/usr/bin/env bats
# What tarn reads beside a recording, where the kernel tells little or a file is hostile.
# shellcheck disable=SC2154,SC2016  # helper.bash sets these; an inner shell expands its own words.
# shellcheck disable=SC2030,SC2031  # Each test has its own processes.

load ../helper
load ../cgroup
load running

teardown() {
    stop_started
    remove_group
    [[ -z ${OPEN:-} ]] || rm -r "$OPEN"
}

# most_mebibytes COMMAND...: its peak RSS.
most_mebibytes() {
    bounded python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)' "$@"
}

@test "a safetensors header of many empty objects takes no memory to refuse" {
    need python3
    python3 -c 'import struct, sys
text = b"[" + b"{}," * 349_000 + b"{}]"
sys.stdout.buffer.write(struct.pack("<Q", len(text)) + text + bytes(2 << 20))' >weights
    python3 -c 'import mmap, time
pages = mmap.mmap(0, 0, prot=mmap.PROT_READ)
print(len(pages[:]), flush=True)
time.sleep(600)' <weights >ready 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until test -s ready
    (($(most_mebibytes "$TARN" inspect "$PID") < 32))
}

@test "a file of which the kernel hides what is in memory is not blamed for the page cache" {
    need setpriv
    ((EUID == 0)) || skip "needs root"
    limited_group $((512 * MiB))
    OPEN=$(mktemp -d /var/tmp/tarn-test.XXXXXX)
    cd "$OPEN"
    [[ $(stat -f -c %T .) != tmpfs ]] || skip "needs a folder on disk"
    truncate -s 256M sparse
    chmod 644 sparse
    chmod 755 . "$GROUP"
    cp "$TARN" tarn
    local other=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    sh -c 'echo $$ >"$0/cgroup.procs" && head -c 64M /dev/zero >written && exec "$@"' "$GROUP" \
        "${other[@]}" sleep 600 <sparse 3>&- &
    PID=$!
    STARTED+=("$PID")
    wait_until grep -qx sleep "/proc/$PID/comm"
    bounded "${other[@]}" ./tarn inspect --format json "$PID" >now.json
    assert_json now.json '.account.scope == "container"'
    assert_json now.json '[.account.owners[] | select(.kind == "page_cache")] |
        any(.name | contains("other files")) and all(.name | endswith("sparse") | not)'
}

@test "a cgroup of version 2 without the memory controller has the figures of the one that is charged" {
    need_mount_namespace
    hold idle
    mkdir -p v2/pod/app
    echo "1 1 0:1 / $PWD/v2 rw - cgroup2 cgroup2 rw" >mountinfo
    echo "0::/pod/app" >cgroup
    echo "$PID" >v2/pod/app/cgroup.procs
    echo $((512 * MiB)) >v2/pod/memory.max
    echo $((510 * MiB)) >v2/pod/memory.current
    echo "oom_kill 2" >v2/pod/memory.events
    bounded "${UNSHARE[@]}" sh -c 'mount --bind cgroup "/proc/$1/cgroup" &&
        mount --bind mountinfo /proc/$$/mountinfo && exec "$0" inspect --format json "$1"' \
        "$TARN" "$PID" >now.json
    assert_json now.json ".near_limit and (.cgroups[0] | .charge_bytes == 510 * $MiB and .oom_kills == 2)"
}
