"""Markdown tables, and their place in the manual."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cli import Failure


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> list[str]:
    """The first `words` columns hold text, and the others numbers. Short rows are filled up."""
    rule = ["---"] * words + ["---:"] * (len(heads) - words)
    return [row([*cells, *[""] * (len(heads) - len(cells))]) for cells in (heads, rule, *rows)]


def with_section(manual: Path, marker: str, text: str) -> str:
    """The manual, with this text between its two marker lines."""
    parts = manual.read_text().split(marker)
    if len(parts) != 3:
        raise Failure(f"{manual} needs two lines {marker}")
    return marker.join([parts[0], f"\n{text}\n", parts[2]])
