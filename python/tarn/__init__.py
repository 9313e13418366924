"""Marks a program's cycles for tarn's recordings, and reads tarn's counters as it runs.

Importing this does not turn tarn on: start the program with `tarn run` or `tarn record`.
Without tarn, the marks do nothing and `counters()` returns None.
"""

from tarn._counters import Counters, counters
from tarn._marks import active, cycle, mark, mark_begin, mark_end

__all__ = ["Counters", "active", "counters", "cycle", "mark", "mark_begin", "mark_end"]
