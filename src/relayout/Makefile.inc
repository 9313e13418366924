## Relayout, and its tests.
