#!/bin/sh
# What cgroup_v2.bats runs in its virtual machine. Each scene has a folder and a cgroup of its name,
# and leaves tarn's answers in the folder beside the kernel's figures. The suite judges them.
# shellcheck disable=SC2016  # An inner shell expands its own words.

# Only pressure can release anything within a scene's time.
export TARN_DECAY=1000

# set_group FILE VALUE
set_group() {
    echo "$2" >"$group/$1"
}

# within FOLDER COMMAND...: runs it in that folder of the scene's group.
within() {
    folder=$group/$1
    shift
    timeout -s KILL 120 sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$folder" "$@"
}

# in_namespace FOLDER COMMAND...: the same, where that group is the only one in view, as in Docker.
in_namespace() {
    folder=$1
    shift
    within "$folder" /usr/bin/unshare --cgroup --mount --pid --fork --mount-proc --ipc sh -c \
        'umount /sys/fs/cgroup && mount -t cgroup2 -o ro none /sys/fs/cgroup && "$@"; exit' sh "$@"
}

# A pod's group, with that of a container in it.
nest() {
    set_group cgroup.subtree_control +memory
    mkdir "$group/inner"
}

# figures NAME: the group's own figures, as NAME.json.
figures() {
    {
        for name in current peak; do echo "$name $(cat "$group/memory.$name")"; done
        cat "$group/memory.events" "$group/memory.stat"
        sed 's/ .*total=/_us /' "$group/memory.pressure"
    } | awk '{ printf "%s\"%s\": %s", (NR == 1 ? "{" : ", "), $1, $2 } END { print "}" }' >"$1.json"
}

# await COMMAND...
await() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    return 1
}

# records WAY FOLDER COMMAND...
records() {
    way=$1 folder=$2
    shift 2
    "$way" "$folder" tarn record -o rec -- "$@"
    echo $? >status
    figures kernel
    tarn report rec --format json >report.json
}

# runs WAY FOLDER COMMAND...
runs() {
    way=$1 folder=$2
    shift 2
    "$way" "$folder" tarn run --stats counters.json -- "$@"
    echo $? >status
    figures kernel
}

## Kills

scene_kill_at_max() {
    set_group memory.max 128M
    records within . runs_out request
}

scene_kill_of_worker_in_namespace() {
    set_group memory.max 128M
    records in_namespace . runs_out worker
}

scene_kill_at_parent() {
    set_group memory.max 128M
    nest
    records within inner runs_out request
}

scene_kill_of_group() {
    set_group memory.max 128M
    set_group memory.oom.group 1
    records in_namespace . runs_out request
}

scene_kill_of_group_by_leak() {
    set_group memory.max 128M
    set_group memory.oom.group 1
    records in_namespace . runs_out leak
}

scene_kill_at_hidden_parent() {
    set_group memory.max 128M
    nest
    records in_namespace inner runs_out request
}

## The account

scene_account_of_everything() {
    set_group memory.max 512M
    records in_namespace . composition everything
}

scene_account_of_unmapped() {
    set_group memory.max 512M
    records within . composition unmapped /dev/shm/unmapped
    rm log /dev/shm/unmapped
}

## A running server

# A first process is killed, so that there is a kill and a stall to count.
scene_looks() {
    set_group memory.max 128M
    within . runs_out request
    THEN_WAIT=ready in_namespace . tarn run -- composition unmapped /dev/shm/looks &
    await test -e ready
    pid=$(pidof composition)
    figures kernel
    tarn inspect "$pid" --format json >outside.json
    within . /usr/bin/nsenter --target "$pid" --all tarn inspect --format json >inside.json
    within . /usr/bin/nsenter --target "$pid" --all tarn serve 2>serve.log &
    await grep -qs 127.0.0.1 serve.log
    wget -q -O metrics http://127.0.0.1:8276/metrics
    figures scraped
    rm log /dev/shm/looks
}

# watch_in FOLDER TARN_ARGUMENT...: looks at a program that holds 70 MiB there.
watch_in() {
    folder=$1
    shift
    THEN_WAIT=ready within "$folder" tarn "$@" -- composition hidden &
    await test -e ready
    figures kernel
    tarn inspect "$(pidof composition)" --format json >now.json
}

scene_looks_at_high() {
    set_group memory.max 512M
    watch_in . run
    set_group memory.high $(($(cat "$group/memory.current") + 1048576))
    tarn inspect "$(pidof composition)" --format json >now.json
}

scene_kill_above_high() {
    set_group memory.max 128M
    set_group memory.high 127M
    records within . runs_out request
}

scene_looks_without_controller() {
    set_group memory.max 128M
    mkdir "$group/inner"
    watch_in inner run
}

scene_kill_without_controller() {
    set_group memory.max 128M
    mkdir "$group/inner"
    records within inner runs_out request
}

## Giving memory back

scene_release_at_max() {
    set_group memory.max 128M
    runs within . near_limit foreign
}

scene_release_at_high() {
    set_group memory.max 512M
    set_group memory.high 128M
    runs within . near_limit foreign
}

scene_release_at_parent() {
    set_group memory.max 128M
    nest
    runs within inner near_limit foreign
}

scene_release_in_namespace() {
    set_group memory.max 128M
    runs in_namespace . near_limit foreign
}

scene_release_to_sibling() {
    set_group memory.max 128M
    runs in_namespace . takes_turns 73728
}

scene_no_release_with_room() {
    set_group memory.max 512M
    runs in_namespace . near_limit roomy
}

## Sharing

# Root may trace anything, whatever Yama says.
scene_share_under_yama() {
    echo 1 >/proc/sys/kernel/yama/ptrace_scope
    within . /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups \
        tarn run --share -- sharers lives
    echo $? >status
}

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
# Each function with the prefix is a scene.
scenes=$(sed -n 's/^scene_\(.*\)() {$/\1/p' "$0")
for scene in $scenes; do
    echo "$(cut -d' ' -f1 /proc/uptime) s: $scene"
    group=/sys/fs/cgroup/$scene
    mkdir "$scene" "$group"
    (cd "$scene" && "scene_$scene" >stdout 2>stderr)
    set_group cgroup.kill 1
    await grep -q 'populated 0' "$group/cgroup.events"
done
