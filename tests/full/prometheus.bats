#!/usr/bin/env bats
# The metrics of tarn top, checked by Prometheus's own tool.

load ../helper

@test "promtool accepts the metrics, whatever the command line holds" {
    need promtool
    # shellcheck disable=SC2016  # for the inner shell
    "$TARN" run bash -c 'printf -v big %999999s; "$1" top --format prometheus $$; :' \
        $'a"b\\c\nd\xff' "$TARN" >top.prom
    grep -q '^tarn_live_bytes{' top.prom
    promtool check metrics <top.prom
}
