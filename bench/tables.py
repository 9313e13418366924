"""Markdown tables."""

from collections.abc import Iterable, Sequence


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> list[str]:
    """The first `words` columns hold text, and the others numbers. Short rows are filled up."""
    rule = ["---"] * words + ["---:"] * (len(heads) - words)
    return [row([*cells, *[""] * (len(heads) - len(cells))]) for cells in (heads, rule, *rows)]
