"""The manual's chart, in SVG: a row per workload, with its latency and its peak."""

import math
from collections.abc import Iterable

from allocators import PEERS
from intervals import geometric_mean
from results import Results
from verdicts import tarn_over
from workloads import CORE, WORKLOADS

WIDTH, TOP, ROW, PANEL = 880, 64, 24, 270
TARN, PEER, GRID, INK = "#0b62a4", "#d9730d", "#e3e3e3", "#222"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {style}>{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    ends = f'x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"'
    return f'<line {ends} stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{TARN}"/>'


def ring(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="none" stroke="{PEER}" stroke-width="2"/>'


class Axis:
    """Spans its values and 1, in round steps."""

    def __init__(self, left: int, values: Iterable[float]) -> None:
        spanned = [0.99, 1.01, *values]
        low, high = min(spanned), max(spanned)
        steps = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
        step = next((step for step in steps if high - low <= 5 * step), math.ceil(high / 5))
        self.left = left
        self.ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]

    def x(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.left + PANEL * min(max(share, 0), 1)

    def draw(self, title: str, bottom: int) -> list[str]:
        shapes = [text(self.left, 18, title, 'font-weight="bold"')]
        for tick in self.ticks:
            shapes.append(line(self.x(tick), TOP - 12, self.x(tick), bottom, GRID))
            shapes.append(text(self.x(tick), bottom + 12, f"{tick:.2f}", 'text-anchor="middle"'))
        return [*shapes, line(self.x(1), TOP - 12, self.x(1), bottom, INK)]


def svg(results: Results) -> str:
    measured = {name: ratio for name in WORKLOADS if (ratio := results.against_best(name))}
    latency = {name: measured[name] for name in CORE if name in measured}
    if len(latency) == len(CORE):
        latency["geometric mean"] = geometric_mean(list(latency.values()))
    latency |= measured
    peaks = {}
    for name in measured:
        own = tarn_over(results, name, "floor")
        leanest = min(results.memory(name, peer) or 0 for peer in PEERS)
        if own and leanest and (floor := results.memory(name, "floor")):
            peaks[name] = own, leanest / floor
    # One wide interval must not squeeze the others: it is cut off at the edge.
    ends = [
        min(max(end, r.value - 0.15), r.value + 0.15) for r in latency.values() for end in r.bounds
    ]
    left, right = Axis(250, ends), Axis(580, (peak for pair in peaks.values() for peak in pair))
    bottom = TOP + ROW * len(latency) - 12
    shapes = [
        *left.draw("Latency over the best peer's", bottom),
        *right.draw("Peak memory over the floor's", bottom),
        text(left.left, 38, "tarn, with its 95% interval; lower is better"),
        dot(right.left + 5, 38),
        text(right.left + 16, 38, "tarn"),
        ring(right.left + 65, 38),
        text(right.left + 77, 38, "leanest peer"),
    ]
    for index, (name, ratio) in enumerate(latency.items()):
        y = TOP + ROW * index
        shapes.append(text(12, y, name, "" if name in WORKLOADS else 'font-weight="bold"'))
        shapes.append(text(130, y, results.best_peer(name) or "", 'fill="#666"'))
        if ratio.freedom:
            shapes.append(line(left.x(ratio.bounds[0]), y, left.x(ratio.bounds[1]), y, TARN, 2))
        shapes.append(dot(left.x(ratio.value), y))
        if name in peaks:
            shapes += [ring(right.x(peaks[name][1]), y), dot(right.x(peaks[name][0]), y)]
    height = bottom + 30
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
            f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            text(130, 38, "best peer", 'fill="#666"'),
            *shapes,
            "</svg>\n",
        ]
    )
