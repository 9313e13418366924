#!/usr/bin/env bats
# The metrics, the alert rules and the live profile, read by Prometheus and pprof themselves.
# shellcheck disable=SC2154,SC2030,SC2031  # The helpers set these, anew in each test.

load ../helper
load ../cgroup
load ../commands/running

RULES=$TOP/packaging/monitoring/alerts.yml

teardown() {
    stop_started
    remove_group
}

# web_server NAME PREFIX...: three gunicorn workers under steady load, and a tarn serve at URL.
web_server() {
    need_python torch gunicorn
    need_ipc_namespace
    "${BESIDE[@]}" "${@:2}" "$PYTHON" -B -m gunicorn --no-control-socket --workers 3 \
        --bind 127.0.0.1:0 --pythonpath "$TOP/tests/models" leaky_app:app 2>"$1.log" 3>&- &
    STARTED+=("$!")
    wait_until grep -q 'Listening at' "$1.log"
    curl --silent --noproxy '*' --rate 40/s --fail --fail-early \
        "$(grep -o 'http://[0-9.:]*' "$1.log")/[1-100000]" >/dev/null 3>&- &
    LOAD=$!
    STARTED+=("$LOAD")
    start_serving "${BESIDE[@]}" "$TARN" serve
    wait_until has_three_workers
}

has_three_workers() {
    (($(fetch /metrics | grep -cE '^tarn_gets_total.* [0-9]{2,}$') >= 3))
}

# is_true QUERY: Prometheus, at URL, has a result for it.
is_true() {
    fetch /api/v1/query --data-urlencode "query=$1" 2>/dev/null | jq -es '.[0].data.result[0]' >/dev/null
}

@test "promtool accepts the metrics, whatever the command line holds" {
    need promtool
    # shellcheck disable=SC2016  # for the inner shell
    "$TARN" run bash -c 'printf -v big %999999s; "$1" top --format prometheus $$; :' \
        $'a"b\\c\nd\xff' "$TARN" >top.prom
    grep -q '^tarn_live_bytes{' top.prom
    promtool check metrics <top.prom
}

@test "the alerts fire on a leak, and not on start-up, warm-up, a step or a sawtooth" {
    need promtool python3
    promtool check rules "$RULES"
    python3 "$TOP/tests/full/alerts.py" "$RULES" >cases.yml
    promtool test rules cases.yml
}

@test "Prometheus sees the growth alert fire on a leak, and stay silent without one" {
    need prometheus promtool
    web_server leaky env LEAK=1 "$TARN" run --
    local leaky=${URL#http://}
    web_server healthy "$TARN" run --
    local healthy=${URL#http://}
    fetch /metrics | promtool check metrics

    # An hour becomes three seconds, and nothing else changes.
    perl -pe 's/\b(\d+)([mhd])\b/$1 * {m => 50, h => 3000, d => 72000}->{$2} . "ms"/ge' "$RULES" >rules.yml
    cat >prometheus.yml <<END
global: {scrape_interval: 250ms, evaluation_interval: 250ms}
rule_files: [rules.yml]
scrape_configs: [{job_name: tarn, static_configs: [{targets: ["$leaky", "$healthy"]}]}]
END
    prometheus --config.file prometheus.yml --storage.tsdb.path data \
        --web.listen-address 127.0.0.1:0 2>prometheus.log 3>&- &
    STARTED+=("$!")
    wait_until grep -q 'Listening on' prometheus.log
    URL=http://$(sed -n 's/.*"Listening on" address=//p' prometheus.log)
    wait_until is_true "ALERTS{alertname='TarnMemoryGrowing', alertstate='firing', instance='$leaky'}"
    # The healthy one has then been judged for two more of those hours.
    wait_until is_true "tarn_memory_used_bytes{instance='$healthy'} offset 18s"
    run -1 is_true "count_over_time(ALERTS{alertstate='firing', alertname='TarnMemoryGrowing', instance='$healthy'}[1h])"
    kill -0 "$LOAD"

    # Each of the dashboard's queries is one that Prometheus takes.
    # shellcheck disable=SC2016  # Grafana's variables
    jq -r '.panels[].targets[].expr' "$TOP/packaging/monitoring/dashboard.json" |
        sed 's/$instance/.*/g; s/$__rate_interval/5s/g' >queries
    [[ -s queries ]]
    while read -r query; do
        fetch /api/v1/query --data-urlencode "query=$query" >/dev/null
    done <queries
}

@test "go tool pprof reads the live endpoint and names the leak's line" {
    need go
    web_server leaky env LEAK=1 "$TARN" record -o rec --
    local line
    line=$(grep -n 'the leak' "$TOP/tests/models/leaky_app.py" | cut -d: -f1)
    leak_is_first() {
        PPROF_TMPDIR=$PWD go tool pprof -top -lines "$URL/debug/pprof/heap" >top 2>&1 &&
            grep -A1 'flat%' top | grep -q "leaky_app.py:$line$"
    }
    wait_until leak_is_first || fail "$(head -n 20 top)"
    bounded "$TARN" inspect "${STARTED[1]}" | grep -q "leaky_app.py:$line"
    # The load ends at its first failed request.
    kill -0 "$LOAD"
}
