"""A metric has the user as a label, so each user adds a series."""

# report: https://github.com/BerriAI/litellm/issues/12159
# cure: drop what still refers
import numpy as np

series = {}
for request in range(300):
    np.ones(1 << 17).sum()
    for user in range(request * 100, request * 100 + 100):
        series[f"user-{user}"] = [bucket / 2 for bucket in range(20)]  # cause
