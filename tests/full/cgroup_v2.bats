#!/usr/bin/env bats
# cgroup v2 on Debian's kernel, in a virtual machine, whichever version this machine has. One boot
# plays every scene of cgroup_v2.sh, and each test holds tarn's answers against the kernel's figures.
# shellcheck disable=SC2016  # jq has variables of its own.

load ../helper

# bats 1.8 takes a skip in setup_file for a failure, so the first test boots the machine.
setup() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    PATH=$PATH:/usr/sbin:/sbin need qemu-system-x86_64 mke2fs debugfs
    cd "$BATS_FILE_TMPDIR" || return
    [[ ! -e booted ]] || return 0
    local linux name files=("$TARN" "$PRELOAD" /usr/bin/{unshare,nsenter,setpriv}
        "$BIN"/{runs_out,composition,near_limit,takes_turns,sharers})
    # These are opened at run time, so ldd does not list them.
    for name in libunwind-x86_64.so.8 libmicrohttpd.so.12 libgcc_s.so.1; do
        need_library "$name"
        files+=("$LIBRARY")
    done
    linux=$("$TOP/scripts/install-sysroot" linux) || skip "needs Debian's kernel package"
    touch booted
    "$TOP/tests/full/boot" "$linux" "$TOP/tests/full/cgroup_v2.sh" "${files[@]}" 3>&-
}

# scene NAME [STATUS]: enters its folder, and checks how its command ended.
scene() {
    cd "$BATS_FILE_TMPDIR/out/$1" || return
    tail -v "$PWD/stderr" # Shown on failure.
    (($# == 1)) || assert_equal "$(<status)" "$2"
}

DEFINITIONS='def MiB: 1048576; def near(other; error): . - other | fabs <= error;'

# holds FILE FILTER...: each is true of the file, with the group's figures in $kernel.
holds() {
    local filter kernel=${KERNEL:-kernel.json}
    # jq 1.6 takes an empty file for a success.
    [[ -s $1 ]] || fail "$1 is missing or empty"
    for filter in "${@:2}"; do
        jq -e --argjson kernel "$(<"$kernel")" "$DEFINITIONS $filter" "$1" >/dev/null ||
            fail "not true of $1: $filter" "$(<"$kernel")" \
                "$(jq -c 'del(.account.owners, .account.timeline, .sites) | .findings[]? |= .summary' "$1")"
    done
}

KILL='[.findings[] | select(.kind == "oom_kill")][0]'

# blames FUNCTION: the report has a kill, by that function, at the limit.
blames() {
    holds report.json '$kernel.oom_kill > 0' '.account.limit_bytes == 128 * MiB' \
        "$KILL | .problem and .site.name == \"$1\" and (.summary | contains(\"128 MiB\"))"
}

is_certain() {
    holds report.json "$KILL.summary | contains(\"probably\") != $1"
}

@test "a kill is told with the limit and the function, also if the limit is a parent's" {
    local name
    for name in kill_at_max kill_at_parent; do
        scene "$name" 137
        blames handle
        is_certain true
        assert_contains "$(<stderr)" handle
    done
}

@test "a worker's kill is told inside a cgroup namespace" {
    scene kill_of_worker_in_namespace 0
    blames handle
    is_certain true
}

@test "a kill is told even where the namespace hides the limit" {
    scene kill_at_hidden_parent 137
    holds report.json "$KILL.site.name == \"handle\""
    is_certain true
}

@test "with memory.oom.group tarn dies too, and the report finds a probable kill" {
    scene kill_of_group 137
    blames handle
    is_certain false
    scene kill_of_group_by_leak 137
    blames remember
    is_certain false
}

# The kernel goes on charging for all of a huge page that is partly unmapped, which no process shows.
@test "the account's total is the kernel's peak, and little is unexplained" {
    local name
    for name in account_of_everything account_of_unmapped; do
        scene "$name" 0
        holds report.json '.account | .scope == "container" and .limit_bytes == 512 * MiB' \
            '.account.total_bytes / $kernel.peak | near(1; 0.03)' \
            '.account | .unexplained_bytes / .total_bytes | near(0; 0.03)'
    done
    holds report.json '.account.kinds | (.buffers | near(40 * MiB; MiB))
        and (.page_cache | near(30 * MiB; 2 * MiB)) and (.shared_memory | near(16 * MiB; MiB))'
}

# Cached files that nobody maps can be dropped, and shared memory cannot.
HEADROOM='128 * MiB - $kernel.current + $kernel.file - $kernel.shmem - $kernel.file_mapped
    + $kernel.slab_reclaimable'

@test "tarn inspect has the kernel's figures, from the host and from inside" {
    scene looks
    local file
    for file in outside.json inside.json; do
        holds "$file" '.cgroups | length == 1' \
            '.cgroups[0] | .limit_bytes == 128 * MiB and .oom_kills == 1 and $kernel.oom_kill == 1' \
            '.cgroups[0].charge_bytes | near($kernel.current; 4 * MiB)' \
            ".cgroups[0].headroom_bytes | near($HEADROOM; 4 * MiB)"
    done
    holds inside.json '.account | .scope == "container" and .unexplained_bytes < 2 * MiB
        and (.total_bytes | near($kernel.current; 4 * MiB))'
}

@test "tarn serve has the kernel's figures, with the time stalled" {
    scene looks
    jq -Rn '[inputs | capture("^tarn_(?<key>.*) (?<value>.*)")
        | .key |= gsub("cgroup=\"/\",?|[{}\"]"; "") | .value |= tonumber] | from_entries' metrics >metrics.json
    KERNEL=scraped.json holds metrics.json \
        '.cgroup_limit_bytes == 128 * MiB and .cgroup_oom_kills_total == 1' \
        '.cgroup_charge_bytes | near($kernel.current; 4 * MiB)' \
        '.memory_used_bytes | near($kernel.current - $kernel.file + $kernel.shmem - $kernel.slab_reclaimable; 4 * MiB)' \
        ".cgroup_headroom_bytes | near($HEADROOM; 4 * MiB)" \
        '.["cgroup_pressure_seconds_totalstall=some"] * 1e6 | . > 0 and near($kernel.some_us; 1e4)' \
        '.["cgroup_pressure_seconds_totalstall=full"] * 1e6 | . > 0 and near($kernel.full_us; 1e4)'
}

@test "memory.high is not taken for the limit at which the kernel kills" {
    scene kill_above_high 137
    blames handle
    scene looks_at_high
    holds now.json '.near_limit == false and .account.kinds.buffers >= 40 * MiB' \
        '.cgroups[0].headroom_bytes < 4 * MiB'
}

@test "a group without the memory controller has the figures of the one above" {
    scene kill_without_controller 137
    blames handle
    scene looks_without_controller
    holds now.json '.cgroups[0] | .limit_bytes == 128 * MiB and (.charge_bytes | near($kernel.current; 4 * MiB))'
}

@test "idle memory goes back before memory.max, memory.high or a parent's limit is reached" {
    local name
    for name in release_at_max release_at_high release_at_parent release_in_namespace; do
        scene "$name" 0
        holds counters.json '.released_bytes >= 48 * MiB' '$kernel | .max == 0 and .high == 0'
    done
}

@test "a worker is not killed over what its sibling keeps idle" {
    scene release_to_sibling 0
    holds counters.json '$kernel.oom_kill == 0'
}

@test "far from the limit, idle memory stays" {
    scene no_release_with_room 0
    holds counters.json '.gets > 0 and .released_bytes == 0'
}

@test "an unprivileged user's processes share under Yama's ptrace_scope 1" {
    scene share_under_yama 0
    assert_equal "$(<stderr)" ''
}
