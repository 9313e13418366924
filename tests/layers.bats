#!/usr/bin/env bats
# scripts/check-layers, on small made-up trees.

load helper

setup() {
    enter_test_folder
    mkdir -p scripts src tools preload/{os,vm,heap}
    cp "$TOP/scripts/layers.txt" scripts/
    touch preload/{os/sys,vm/vm,heap/heap}.h
}

# circle COUNT: so many modules of the heap, each of which includes the next.
circle() {
    local at
    for ((at = 0; at < $1; at++)); do
        touch "preload/heap/m$at.h"
        echo "#include \"heap/m$(((at + 1) % $1)).h\"" >"preload/heap/m$at.c"
    done
}

@test "a folder may include those below it, and not those above" {
    echo '#include "os/sys.h"' >preload/vm/vm.c
    run -0 "$TOP/scripts/check-layers" .
    echo '#include "heap/heap.h"' >>preload/vm/vm.c
    run -1 "$TOP/scripts/check-layers" .
    assert_contains "$output" 'preload/vm/vm.c includes preload/heap/heap.h, which is above it'
}

@test "three modules may include each other in a circle, and four may not" {
    circle 3
    run -0 "$TOP/scripts/check-layers" .
    circle 4
    run -1 "$TOP/scripts/check-layers" .
    assert_contains "$output" '4 modules include each other in a circle'
}

@test "only vm advises the kernel about pages" {
    echo 'sys_advise(data, size, MADV_DONTNEED);' >preload/vm/vm.c
    run -0 "$TOP/scripts/check-layers" .
    cp preload/vm/vm.c preload/heap/heap.c
    run -1 "$TOP/scripts/check-layers" .
    assert_contains "$output" 'preload/heap/heap.c changes pages'
}
