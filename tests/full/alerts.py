"""Prints a file for `promtool test rules`: made-up histories, and whether each alerts."""

import json
import math
import sys

MIB, STEP_MINUTES = 1 << 20, 5
USED = 'tarn_memory_used_bytes{cgroup="/a"}'


def series(name, level, hours):
    values = (level(minute / 60) * MIB for minute in range(0, hours * 60 + 1, STEP_MINUTES))
    return {"series": name, "values": " ".join(f"{value:.0f}" for value in values)}


def case(name, inputs, alert, hours, fires):
    """Whether the alert has fired at any time."""
    expression = f'count(count_over_time(ALERTS{{alertname="{alert}",alertstate="firing"}}[1y]))'
    check = {"expr": expression, "eval_time": f"{hours}h"}
    check["exp_samples"] = [{"labels": "{}", "value": 1}] if fires else []
    interval = f"{STEP_MINUTES}m"
    return {"name": name, "interval": interval, "input_series": inputs, "promql_expr_test": [check]}


def growth(name, level, fires, hours=12):
    return case(name, [series(USED, level, hours)], "TarnMemoryGrowing", hours, fires)


def limit(name, headroom, fires):
    inputs = [
        series("tarn_cgroup_limit_bytes", lambda _: 1000, 1),
        series("tarn_cgroup_headroom_bytes", headroom, 1),
    ]
    return case(name, inputs, "TarnMemoryNearLimit", 1, fires)


def kills(name, count, fires):
    inputs = [series("tarn_cgroup_oom_kills_total", count, 1)]
    return case(name, inputs, "TarnOomKill", 1, fires)


def sawtooth(period):
    return lambda hour: 1000 + 500 * (hour % period) / period


def warm_up(hours):
    return lambda hour: 2000 - 1000 * math.exp(-hour / hours)


TESTS = [
    growth("a leak", lambda hour: 1000 + 20 * hour, True, 6),
    growth("a leak under a sawtooth", lambda hour: sawtooth(0.25)(hour) + 20 * hour, True, 6),
    growth("a slow leak", lambda hour: 1000 + hour, True, 120),
    growth("steady", lambda _: 1000, False),
    growth("start-up", lambda hour: min(10 + 4000 * hour, 1000), False),
    growth("a cache that fills for two hours", lambda hour: 1000 + 200 * min(hour, 2), False),
    growth("a step", lambda hour: 1000 + 500 * (hour > 5.3), False),
    growth("two steps", lambda hour: 1000 + 500 * (hour > 5.3) + 500 * (hour > 6.3), False),
    *(growth(f"a warm-up of {hours} h", warm_up(hours), False) for hours in (0.2, 1, 3)),
    *(growth(f"a sawtooth of {hours} h", sawtooth(hours), False) for hours in (0.3, 1.1, 2, 3)),
    limit("near the limit", lambda hour: 500 - 480 * (hour > 0.5), True),
    limit("near it for a moment", lambda hour: 500 - 480 * (hour == 0.5), False),
    kills("a kill", lambda hour: hour > 0.5, True),
    kills("an old kill", lambda _: 1, False),
]

json.dump({"rule_files": [sys.argv[1]], "evaluation_interval": "5m", "tests": TESTS}, sys.stdout)
