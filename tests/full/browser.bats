#!/usr/bin/env bats
# The HTML report in a real browser, always with no console error and no request.

load ../helper
load ../commands/running

# shellcheck disable=SC2034
DEADLINE=300

# browse CHECK [CASE]: runs a check of browser.py on the report of a case of views.py, or of rec.
browse() {
    need chromium chromedriver
    /usr/bin/python3 -c 'import selenium' 2>/dev/null || skip "needs python3-selenium"
    [[ -d rec || -e report.html ]] || views "$2" rec
    [[ ! -d rec ]] || "$TARN" report rec --format html -o report.html
    bounded /usr/bin/python3 "$BATS_TEST_DIRNAME/browser.py" "$1" report.html
}

teardown() {
    stop_started
}

@test "tarn inspect's page has the account and its owners alone" {
    # shellcheck disable=SC2016  # for the inner shell
    hold everything bash -c 'exec -a "$0" "$@"' 'x</script><img src=x onerror=alert(1)><!--'
    "$TARN" inspect "$PID" --format html -o report.html
    browse inspection
}

@test "the keyboard zooms, chooses a moment, walks the flame graph, sorts and searches" {
    browse keyboard server
}

@test "the pointer names a buffer, zooms and chooses a moment" {
    browse pointer server
}

@test "a finding leads to its site, and a cycle to its stretch of the timeline" {
    browse findings server
}

@test "the page follows the system's theme, and the button changes it" {
    browse themes server
}

@test "names that are markup stay text" {
    browse names hostile
}

@test "each process has its view, and so has their sum" {
    browse processes family
}

@test "in a long run a moment snaps to a stored one" {
    browse thinned busy
}

@test "a GPU has a card, with its owners and what is not seen" {
    cp -r "$TOP/tests/samples/devices-version-3" rec
    browse devices
}

@test "the Domains tab lists other allocations, searches them and opens to their sites" {
    browse domains domains
}

@test "a recording with only other allocations opens on them, and gives no all-clear" {
    browse domains_only domains_only
}

@test "the account's timeline names its kinds, and the pointer and the keys choose a reading" {
    browse account_timeline service
}

@test "the account's icicle leads from the container to a line, and marks estimates and growth" {
    browse account_tree service
}

@test "every chart says which processes it covers" {
    browse coverage service
}

@test "the owners that a page has no room for still count in their kind" {
    browse crowded crowded
}

@test "without readings, the account is one process's RSS, and says so" {
    browse account_sample server
}

@test "no legend has two equal names" {
    browse namesakes namesakes
}

@test "a recording without buffers says so" {
    browse empty empty
}

@test "every control works in the report of a PyTorch model" {
    need_python torch-cpu torch
    bounded "$TARN" record -o rec "$PYTHON" "$TOP/bench/workload.py" bert-dyn --requests 6 >/dev/null
    browse tour
}

@test "the report of a server with three workers shows all four processes" {
    need curl
    need_python torch gunicorn
    "$TARN" record -o rec "$PYTHON" -m gunicorn --preload --workers 3 --timeout "$DEADLINE" \
        --pythonpath "$TOP/tests/models" --pid pid --bind unix:socket gunicorn_app:app 2>log 3>&- &
    local recorder=$! answered=0 seed
    wait_until test -S socket
    for seed in {1..12}; do
        curl -sf --max-time "$DEADLINE" --unix-socket socket "http://localhost/1/224/224/$seed" \
            >/dev/null && ((++answered))
    done
    kill "$(<pid)"
    wait "$recorder"
    assert_equal "$answered" 12
    browse workers
}
