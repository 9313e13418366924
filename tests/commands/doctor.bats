#!/usr/bin/env bats
# tarn doctor, on pretend trees of /proc, /sys and /etc.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

THP=sys/kernel/mm/transparent_hugepage

# put PATH LINE...
put() {
    mkdir -p "root/$(dirname "$1")"
    printf '%s\n' "${@:2}" >"root/$1"
}

setup() {
    enter_test_folder
    unset LD_PRELOAD
    put $THP/enabled 'always [madvise] never'
    put $THP/defrag 'always defer defer+madvise [madvise] never'
    put $THP/hpage_pmd_size $((2 * MiB))
    put proc/sys/vm/overcommit_memory 0
    put proc/self/mountinfo '2 1 0:2 / /proc rw - proc proc rw' \
        '3 1 0:3 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw'
    put proc/self/cgroup '0::/pod/server'
}

# finds STATUS TEXT [PREFIX...]
finds() {
    run "-$1" --separate-stderr "${@:3}" "$TARN" doctor --root root
    assert_contains "$output" "$2"
}

@test "a healthy machine gets a line of ok for each check" {
    finds 0 "ok    interposer: $PRELOAD"
    assert_equal "$(cut -d: -f1 <<<"$output" | paste -sd,)" \
        "$(printf 'ok    %s\n' interposer libunwind preloads 'huge pages' overcommit \
            'address limit' cgroup | paste -sd,)"
    assert_contains "$output" 'huge pages: on, 2.00 MiB each'
    assert_equal "$stderr" ''
}

@test "huge pages that are off are to be fixed, with the command that does it" {
    put $THP/enabled 'always madvise [never]'
    finds 1 $'FIX   huge pages: turned off\n      Next: on the host, as root: echo madvise >/sys/'
    run -1 "$TARN" doctor --root root --format json
    echo "$output" >doctor.json
    assert_json doctor.json '[.checks[] | select(.grade == "fix") | .name] == ["huge pages"]'
}

@test "the setting for the size of a huge page comes before the common one" {
    put $THP/hugepages-2048kB/enabled 'always inherit madvise [never]'
    finds 1 "for this size"$'\n'"      Next: on the host, as root: echo madvise >/$THP/hugepages-2048kB/"
    put $THP/hugepages-2048kB/enabled 'always inherit [madvise] never'
    put $THP/enabled 'always madvise [never]'
    finds 0 'huge pages: on'
}

@test "huge pages that the parent turned off are to be fixed" {
    need python3
    finds 1 'FIX   huge pages: turned off for this process' python3 -c '
import ctypes, os, sys
ctypes.CDLL(None).prctl(41, *map(ctypes.c_ulong, (1, 0, 0, 0)))
os.execv(sys.argv[1], sys.argv[1:])'
}

@test "huge pages that are scarce, too big or absent get a note" {
    put $THP/defrag 'always defer madvise [never]'
    finds 0 'note  huge pages: on, but only while'
    put $THP/hpage_pmd_size $((512 * MiB))
    finds 0 'note  huge pages: 512 MiB each, too big to use'
    rm -r root/sys
    finds 0 'note  huge pages: the kernel offers none'
}

@test "strict overcommit and an address limit get a note" {
    put proc/sys/vm/overcommit_memory 2
    finds 0 'note  overcommit: strict'
    finds 0 'note  address limit: 8.00 GiB' bash -c 'ulimit -v 8388608 && exec "$@"' bash
}

@test "the cgroup's limit is the lowest of its own and those above it" {
    put sys/fs/cgroup/pod/server/memory.max max
    finds 0 'cgroup: no memory limit'
    put sys/fs/cgroup/pod/memory.max $((8 * GiB))
    finds 0 'cgroup: a limit of 8.00 GiB; tarn keeps no idle memory above 7.00 GiB'
    put sys/fs/cgroup/pod/server/memory.high $((4 * GiB))
    finds 0 'cgroup: a limit of 4.00 GiB'
}

@test "a version 1 limit is found in a container that sees only its own group" {
    put proc/self/mountinfo '3 1 0:3 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw' \
        '4 1 0:4 /docker/abc /sys/fs/cgroup/my\040memory rw - cgroup cgroup rw,memory'
    put proc/self/cgroup '0::/' '4:memory:/docker/abc'
    put 'sys/fs/cgroup/my memory/memory.limit_in_bytes' 9223372036854771712
    finds 0 'cgroup: no memory limit'
    put 'sys/fs/cgroup/my memory/memory.limit_in_bytes' $((2 * GiB))
    finds 0 'cgroup: a limit of 2.00 GiB'
}

@test "an empty or garbled tree gets notes, and a missing one is refused" {
    find root -type f -exec sh -c 'printf "\377 [\n" >"$1"' sh {} \;
    finds 0 'note  overcommit: unknown'
    assert_contains "$output" 'note  cgroup: not mounted'
    rm -r root/*
    finds 0 'note  cgroup: not mounted'
    run -1 "$TARN" doctor --root nowhere
    assert_message "$output" 'cannot read --root nowhere: No such file'
}

@test "another allocator is to be fixed only if it comes before tarn" {
    need_library libjemalloc.so.2
    put etc/ld.so.preload '# libtcmalloc.so' /lib/libfaketime.so
    finds 0 'ok    preloads: no other allocator'
    put etc/ld.so.preload '/lib/libfaketime.so /lib/libtcmalloc.so.4'
    finds 0 'note  preloads: /lib/libtcmalloc.so.4 will serve the small blocks'
    finds 0 'free and malloc_trim from a handle to libc, as in ctypes, will not reach tarn'
    finds 0 "note  preloads: $LIBRARY" env "LD_PRELOAD=$PRELOAD:$LIBRARY"
    finds 1 "FIX   preloads: $LIBRARY comes before tarn" env "LD_PRELOAD=$LIBRARY $PRELOAD"
}

@test "a libunwind that does not load, and a missing interposer, are to be fixed" {
    : >"libunwind-$(uname -m).so.8"
    finds 1 'FIX   libunwind: recordings get no stacks' env "LD_LIBRARY_PATH=$PWD"
    mkdir -p alone/bin
    cp "$TARN" alone/bin
    TARN=alone/bin/tarn finds 1 'FIX   interposer: cannot find libtarn-preload.so'
}
