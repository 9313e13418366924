#!/usr/bin/env bats
# Libraries that do not bind to tarn's functions, or that tarn cannot see.

load ../helper

@test "an RTLD_DEEPBIND plug-in frees what libc allocated for it" {
    behaves "$BIN/plugin_host" deep frees_for_libc free_what_libc_allocates
    TARN_THRESHOLD=4K behaves "$BIN/plugin_host" deep frees_for_libc free_what_libc_allocates
}

@test "an RTLD_DEEPBIND plug-in frees what reallocarray allocated for it" {
    behaves "$BIN/plugin_host" deep frees_for_libc free_what_reallocarray_allocates
}

@test "the host frees what an RTLD_DEEPBIND plug-in allocated" {
    behaves "$BIN/frees_for_plugin"
}

@test "an RTLD_DEEPBIND plug-in brings its own C++ runtime" {
    behaves "$BIN/plugin_host" deep cxx use_containers throw_and_rethrow run_out_of_memory
}

@test "an RTLD_DEEPBIND plug-in shares the host's C++ runtime" {
    need_library libstdc++.so.6
    behaves --preloads "$PRELOAD:$LIBRARY" \
        "$BIN/plugin_host" deep cxx use_containers throw_and_rethrow run_out_of_memory
}

@test "a plug-in in a namespace of its own keeps its own libc" {
    behaves --counters '.gets == 2' \
        "$BIN/plugin_host" namespace frees_for_libc free_what_libc_allocates
}

@test "a runtime is opened RTLD_LOCAL or RTLD_GLOBAL" {
    behaves --counters '.gets == 3' "$BIN/plugin_host" local runtime infer
    behaves --counters '.gets == 3' "$BIN/plugin_host" global runtime infer
}

@test "a runtime is opened twice, closed and opened again" {
    behaves --counters '.gets == 4' "$BIN/runtime_twice"
}

@test "with no runtime at all, every symbol of tarn's binds at once" {
    LD_BIND_NOW=1 behaves "$BIN/same_size" 1
}
