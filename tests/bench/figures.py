"""The benchmark's statistics, schedule and verdicts, on made-up numbers."""

import math
import random
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))

import report
from allocators import PEERS
from cli import Failure
from intervals import critical_t, geometric_mean, percentile, ratio_of
from match import order
from results import Results
from stages import Wishes, missing
from verdicts import verdicts
from workloads import CORE

MACHINE = {"cpu": "none", "cores": 2, "system": "none", "huge_pages": "never"}


def empty():
    return Results({"machine": MACHINE, "idle_seconds": None, "build": "old", "runs": []})


def add(results, stage, workload, round_number, times, peak=100, digest="same"):
    common = {"stage": stage, "workload": workload, "round": round_number, "among": sorted(times)}
    common |= {"seed": 0, "requests": 1, "digest": digest, "versions": {}, "longest_wait_s": 0}
    common |= {"peak_mib": peak, "idle_mib": peak, "first_ms": 1, "faults_per_request": 0}
    results.add(
        [common | {"allocator": a, "mean_ms": ms, "request_ms": [ms]} for a, ms in times.items()]
    )


def comparison(ratios=(0.9, 0.91, 0.92), last_ratios=None, peak=99, last_peak=None):
    """Every peer peaks at 100 and the floor at 98. The last workload can be made to differ."""
    results = empty()
    for workload in CORE:
        last = workload == list(CORE)[-1]
        add(results, "select", workload, 1, dict.fromkeys(PEERS, 200) | {"tcmalloc": 100})
        add(results, "memory", workload, 1, {"floor": 400}, peak=98)
        add(results, "memory", workload, 1, {"tarn": 100}, peak=(last and last_peak) or peak)
        for number, ratio in enumerate((last and last_ratios) or ratios, start=1):
            add(results, "compare", workload, number, {"tarn": 100 * ratio, "tcmalloc": 100})
    return results


def met(results):
    """Mean latency, worst latency, peak against the peers and the floor, idle memory."""
    return [verdict.met for verdict in verdicts(results).values()][:5]


class Intervals(unittest.TestCase):
    def test_t_matches_the_tables(self):
        for freedom, t in {1: 12.706, 2: 4.303, 5: 2.571, 10: 2.228, 120: 1.980}.items():
            self.assertAlmostEqual(critical_t(freedom), t, places=3)

    def test_half_and_double_cancel(self):
        ratio = ratio_of([0.5, 1, 2])
        self.assertAlmostEqual(ratio.value, 1)
        self.assertAlmostEqual(ratio.bounds[1], 2 ** (4.30265 / math.sqrt(3)), places=3)

    def test_one_pair_bounds_nothing(self):
        self.assertEqual(ratio_of([0.9]).bounds, (0, math.inf))
        self.assertEqual(str(geometric_mean([ratio_of([0.25]), ratio_of([1, 1])])), "0.500")

    def test_95_in_100_hold_the_truth(self):
        rng, single, joint = random.Random(0), 0, 0
        for _ in range(1000):
            ratios = [
                ratio_of([0.9 * rng.lognormvariate(0, noise) for _ in range(6)])
                for noise in (0.01, 0.03, 0.03, 0.1)
            ]
            low, high = ratios[0].bounds
            single += low < 0.9 < high
            low, high = geometric_mean(ratios).bounds
            joint += low < 0.9 < high
        self.assertAlmostEqual(single, 950, delta=20)
        self.assertAlmostEqual(joint, 950, delta=20)

    def test_p99_is_by_rank(self):
        self.assertEqual(percentile(range(200, 0, -1), 99), 198)
        self.assertEqual(percentile([1, 3, 2], 99), 3)


class Schedule(unittest.TestCase):
    def test_everyone_has_every_place_equally_often(self):
        for count in (2, 3, 7):
            places = Counter(p for n in range(2 * count) for p in enumerate(order(count, 1, n)))
            self.assertEqual(list(places.values()), [2] * count**2)

    def test_nobody_waits_for_more_turns_than_there_are_contestants(self):
        turns = [seat for request in range(14) for seat in order(7, 1, request)]
        for start in range(len(turns) - 8):
            self.assertEqual(len(set(turns[start : start + 8])), 7)

    def test_the_fastest_three_meet_again_and_the_best_is_compared(self):
        results = empty()
        add(results, "select", "decode", 1, dict(zip(PEERS, (9, 3, 8, 2, 2.5, 4), strict=True)))
        self.assertEqual(missing("select", 1, "decode", Wishes(), results), [])
        (final,) = missing("select", 2, "decode", Wishes(), results)
        self.assertEqual(final.allocators, ("jemalloc-tuned", "tcmalloc", "glibc-tuned"))
        add(results, "select", "decode", 2, dict(zip(final.allocators, (30, 20, 19), strict=True)))
        (match,) = missing("compare", 1, "decode", Wishes(), results)
        self.assertEqual(match.allocators, ("tarn", "tcmalloc"))

    def test_a_new_build_repeats_only_what_tarn_took_part_in(self):
        results = comparison()

        def to_play():
            stages = ("select", "memory", "compare")
            return [
                m.allocators for s in stages for m in missing(s, 1, "decode", Wishes(), results)
            ]

        self.assertEqual(to_play(), [])
        results.data["build"] = "new"
        self.assertEqual(to_play(), [("tarn",), ("tarn", "tcmalloc")])
        self.assertEqual(met(results), [None] * 5)

    def test_other_outputs_are_refused(self):
        results = comparison()
        with self.assertRaisesRegex(Failure, "outputs under tarn in round 4 differ"):
            add(results, "compare", "decode", 4, {"tarn": 1, "tcmalloc": 1}, digest="other")
        self.assertEqual(results.against_best("decode").freedom, 2)


class Verdicts(unittest.TestCase):
    def test_faster_and_as_lean_meets_all(self):
        self.assertEqual(met(comparison()), [True] * 5)

    def test_slower_throughout_misses_the_mean(self):
        self.assertEqual(met(comparison(ratios=(1.01, 1.02)))[:2], [False, True])

    def test_a_workload_is_behind_only_if_its_whole_interval_is(self):
        self.assertEqual(met(comparison(last_ratios=(1.05, 1.06, 1.055)))[:2], [True, False])
        self.assertEqual(met(comparison(last_ratios=(1.01, 1.10, 1.055)))[:2], [True, True])

    def test_one_round_gives_no_verdict_on_latency(self):
        self.assertEqual(met(comparison(last_ratios=(0.5,)))[:2], [None, None])

    def test_peaks_count_together(self):
        self.assertEqual(met(comparison(last_peak=102))[2:], [True, True, True])
        self.assertEqual(met(comparison(peak=101))[2:], [False, True, True])
        self.assertEqual(met(comparison(peak=110))[2:], [False, False, False])

    def test_single_requests_count_one_by_one(self):
        target = next(name for name in verdicts(comparison()) if "single requests" in name)
        self.assertTrue(verdicts(comparison())[target].met)
        self.assertFalse(verdicts(comparison(last_ratios=(1.01, 1.02)))[target].met)


class Manual(unittest.TestCase):
    def test_only_the_part_between_the_markers_changes(self):
        with tempfile.TemporaryDirectory() as folder:
            manual = Path(folder, "manual.md")
            manual.write_text(f"before\n{report.MARKER}\nstale\n{report.MARKER}\nafter\n")
            report.write_manual(comparison(), manual)
            before, written, after = manual.read_text().split(report.MARKER)
            self.assertEqual((before, after), ("before\n", "\nafter\n"))
            self.assertNotIn("stale", written)
            self.assertIn("| `decode` | tcmalloc | 0.910 (0.885-0.935) | 3 | 100 → 91 |", written)
            picture = ElementTree.parse(Path(folder, report.CHART)).getroot()
            self.assertLessEqual({*CORE, "geometric mean"}, set(picture.itertext()))


if __name__ == "__main__":
    unittest.main()
