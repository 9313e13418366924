## The planner, and its tests.
